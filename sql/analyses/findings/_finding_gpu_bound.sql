-- summary: A step that is mostly GPU work with no known fault: where that time is. It is needed
--   work, so a tenth counts as at stake.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'gpu_bound'
-- grain: run, code, title
WITH kernels AS (
    -- What outliers take is not in the ledger's kernels, so it is not in their step.
    SELECT
        run, family, name, any_value(p.step_ns - coalesce(outliers_ns, 0)) AS step_ns, sum(time_ns) AS kernel_ns,
        list(rank) AS ranks
    FROM _path_costs AS p
    LEFT JOIN (
        SELECT run, sum(claimed_ns / steps) AS outliers_ns FROM _outlier_claims INNER JOIN _chosen_steps USING (run, capture, step) GROUP BY run
    ) USING (run)
    WHERE cause = 'gpu_bound'
    GROUP BY run, family, name
),

families AS (
    SELECT
        run, family, step_ns, sum(kernel_ns) AS family_ns, flatten(list(ranks)) AS ranks,
        arg_max(name, (kernel_ns, name)) AS name, max(kernel_ns) AS kernel_ns
    FROM kernels
    GROUP BY run, family, step_ns
),

totals AS (
    SELECT
        run, step_ns, sum(family_ns) AS gpu_ns, _sorted_set(flatten(list(ranks))) AS ranks,
        arg_max(family, (family_ns, family)) AS top_family,
        max(family_ns) AS top_family_ns,
        arg_max(name, (family_ns, family)) AS top_name,
        arg_max(kernel_ns, (family_ns, family)) AS top_ns,
        list(family || ' ' || _percent_text(family_ns / step_ns) ORDER BY family_ns DESC, family)[:3] AS shares,
        -- The kernel is the finding when it alone is most of the step.
        2 * top_ns >= step_ns AND top_family <> 'copy' AND NOT _is_whole_graph(top_name) AS is_one_kernel,
        top_family = 'other' AND 10 * top_ns < step_ns AS is_scattered
    FROM families
    GROUP BY run, step_ns
),

remedies AS (
    SELECT DISTINCT ON (run) run, _kernel_remedy(name, family) AS remedy, sum(kernel_ns / step_ns) AS remedy_frac
    FROM kernels
    GROUP BY ALL
    HAVING remedy IS NOT NULL AND remedy_frac >= 0.2
    ORDER BY run, remedy_frac DESC, remedy
),

-- The shares above are of what other findings leave, which has to be said where that is much less.
on_gpu AS (
    SELECT
        run, sum(left_ns) AS all_ns, arg_max(family, (whole_ns, family)) AS whole_top_family,
        sum(whole_ns - own_ns) >= 0.05 * any_value(step_ns) AS is_rest
    FROM (
        SELECT
            run, family, step_ns, sum(time_ns) AS left_ns, sum(time_ns + blamed_ns) AS whole_ns,
            sum(if(cause = 'gpu_bound', time_ns, 0)) AS own_ns
        FROM _path_costs
        WHERE family IS NOT NULL
        GROUP BY ALL
    )
    GROUP BY run
)

SELECT
    run,
    if(is_one_kernel, 'dominant_kernel', 'gpu_bound') AS code,
    -- However little a tenth is, it is the answer to what bounds the step.
    if(gpu_ns < step_ns, 'low', NULL) AS severity,
    'The step is GPU-bound' || if(top_family <> whole_top_family AND NOT is_one_kernel, '; other findings aside, ', ', ') || CASE
        WHEN _is_whole_graph(top_name) THEN 'most of all in ' || top_name || ', whose kernels were not recorded'
        WHEN is_one_kernel THEN 'mostly in one ' || replace(top_family || ' ', 'other ', '') || 'kernel, '
            || _short_text(top_name)
        WHEN is_scattered THEN 'spread over many kernels'
        WHEN top_family = 'other' THEN 'most of all in ' || _short_text(top_name)
            || ' (' || _percent_text(top_ns / step_ns) || ' of the step)'
        ELSE 'most of all in ' || top_family || ' kernels'
    END AS title,
    if(is_one_kernel, top_ns, gpu_ns) / 10 AS cost_ns,
    ranks,
    if(is_rest, 'Left of the step: ', 'Of the step: ') || array_to_string(shares, ', ') || '. ' || CASE
        WHEN _is_whole_graph(top_name) THEN 'A graph may hold communication too. Record with --cuda-graph-trace=node to see into it.'
        WHEN _is_on_ai_cpu(top_name) AND 4 * top_ns >= step_ns
            THEN 'It falls back to the AI CPU, which is slow: avoid int64 and float64 there, or use another operator.'
        WHEN 2 * remedy_frac * step_ns >= top_family_ns THEN _percent_text(remedy_frac) || ' ' || remedy
        WHEN is_scattered THEN 'No kernel in ''other'' takes a tenth of it; `tracelake show kernel_stats` lists them.'
        ELSE _family_advice(top_family)
    END
    || ' The cost is what a tenth off ' || if(is_one_kernel, 'its', 'the kernels''')
    || ' time would gain.' || coalesce(
        ' About ' || _percent_text(recompute_frac) || ' of the kernels'' time recomputes activations: if memory '
        || 'allows, checkpoint fewer layers, or keep the products'' outputs with selective checkpointing.', ''
    ) AS advice,
    _evidence('kernel_families', run, '') AS evidence_sql
FROM totals
INNER JOIN on_gpu USING (run)
LEFT JOIN remedies USING (run)
LEFT JOIN _recomputed_work USING (run)
WHERE 2 * all_ns >= step_ns AND 4 * gpu_ns >= step_ns;
