-- summary: What to fix first, and what it is worth.
-- scope: run
-- stored: yes
-- grain: run, position
-- param: finding_frac DOUBLE = 0.05 The least share of a step that makes a finding.
-- caveat: Costs are estimates of what a fix would gain in a typical step. Time belongs to one
--   built-in finding only, so they add up to at most the step. Another bottleneck may take over;
--   `whatif` predicts a particular change.
-- caveat: The costliest comes first, but a cost that a replay has measured comes before those of
--   `gpu_bound`, `dominant_kernel` and `pipeline_bubbles`, which are shares by convention. Waiting for a
--   DataLoader's workers that cannot keep up comes before all other costs.
-- caveat: Every file named `finding_*.sql` in your SQL folder is one more rule.
-- empty: Nothing stands out.
-- column: run VARCHAR Run name.
-- column: position BIGINT Order of importance, from 1: running out of memory, a hang, then by cost, then notes.
-- column: severity VARCHAR `critical`; `high` from 20% of the step, `medium` from 10%, or `low`;
--   `note` for what the recording lacks, or what was left out.
-- column: title VARCHAR The finding.
-- column: cost_ns BIGINT Time at stake in a step; NULL where there is no such figure.
-- column: cost_frac DOUBLE Its share of the step.
-- column: ranks INTEGER[] The ranks on which the critical path met it; others may be alike.
-- column: code VARCHAR The kind of finding.
-- column: advice VARCHAR What to try.
-- column: evidence_sql VARCHAR A query that shows it.
-- column: whatif VARCHAR The flags with which `tracelake whatif` predicts the fix; NULL if it cannot.
-- column: phase VARCHAR For a serving job, the phase whose step is meant.
-- check: severity IN ('critical', 'high', 'medium', 'low', 'note')
-- check: title IS NOT NULL AND cost_ns >= 0
WITH step_times AS MATERIALIZED (SELECT run, avg(duration_ns) AS step_ns, any_value(phase) AS phase FROM _chosen_steps GROUP BY run),

results AS MATERIALIZED (
    SELECT
        r.* EXCLUDE (bound_text) REPLACE (
            if(is_capped, room_ns, cost_ns) AS cost_ns,
            advice || if(
                is_capped, ' The path shows ' || _duration(cost_ns) || ', but ' || bound_text || ', so no more is gained.', ''
            ) AS advice
        ),
        r.cost_ns AS path_ns
    FROM (
        SELECT *, coalesce(cost_ns > 1.1 * room_ns, false) AS is_capped
        FROM _rule_results
        LEFT JOIN _gain_bounds USING (run, code)
    ) AS r
),

on_host AS (SELECT run, cause FROM _path_costs WHERE bound_by IN ('host', 'untraced')),

-- What this rank gains, it may only spend waiting longer.
held_back AS (
    SELECT run
    FROM results
    SEMI JOIN (FROM _peers_in_sight WHERE is_unseen AND NOT has_every_rank) USING (run)
    INNER JOIN step_times USING (run)
    WHERE code = 'exposed_communication' AND cost_ns >= coalesce(getvariable('finding_frac'), 0.05) * step_ns
),

-- The workers set the pace then, whatever else is fixed.
starved AS (
    SELECT run, cost_ns AS input_ns
    FROM results
    SEMI JOIN _worker_waits USING (run)
    INNER JOIN step_times USING (run)
    WHERE code = 'input_starvation' AND cost_ns >= coalesce(getvariable('finding_frac'), 0.05) * step_ns
),

-- JAX's JSON export is known only by its markers of steps.
profilers AS (
    SELECT run, bool_and(_is_jax_format(format) OR trace_id IN (SELECT trace_id FROM _span_names WHERE category = 'step_marker')) AS is_jax
    FROM sources
    WHERE kind = 'trace'
    GROUP BY run
),

weighed AS (
    SELECT
        r.* REPLACE (CASE
            WHEN is_jax THEN _in_jax_terms(r.advice)
            WHEN step_times.phase IS NOT NULL THEN _in_serving_terms(r.advice)
            ELSE r.advice
        END || if(
            r.cost_ns > step_ns - pace_ns AND NOT is_capped AND (run, code) NOT IN (FROM on_host),
            ' The host takes ' || _duration(pace_ns) || ' to issue a step, so at most '
            || _duration(step_ns - pace_ns) || ' is gained until that is quicker too.',
            ''
        ) || if(
            run IN (FROM held_back) AND (run, code) IN (FROM on_host),
            ' This is gained only if the ranks without a trace gain it too.', ''
        ) || if(
            r.cost_ns > 0 AND input_ns IS NOT NULL AND code <> 'input_starvation',
            ' This is probably gained only once the loader''s workers keep up.', ''
        ) AS advice),
        input_ns,
        step_times.phase,
        r.cost_ns / nullif(step_ns, 0) AS cost_frac,
        coalesce(lower(severity), CASE
            WHEN r.cost_ns IS NULL THEN 'note'
            WHEN cost_frac >= 0.2 THEN 'high'
            WHEN cost_frac >= 0.1 THEN 'medium'
            -- A straggler or a heavy stage was named by a threshold of its own.
            WHEN path_ns / nullif(step_ns, 0) >= coalesce(getvariable('finding_frac'), 0.05)
                OR code IN ('straggler', 'stage_imbalance') THEN 'low'
        END) AS level
    FROM results AS r
    LEFT JOIN step_times USING (run)
    LEFT JOIN _host_pace USING (run)
    LEFT JOIN starved USING (run)
    LEFT JOIN profilers USING (run)
    SEMI JOIN runs USING (run)
    WHERE r.cost_ns IS NULL OR run NOT IN (SELECT run FROM _dispatch_only)
),

-- These cost a share by convention, and must not hide a fault that a replay has measured.
ordered AS (
    SELECT
        *,
        CASE WHEN code IN ('gpu_bound', 'dominant_kernel', 'pipeline_bubbles') THEN min(cost_ns) FILTER (
            whatif IS NOT NULL AND cost_frac >= coalesce(getvariable('finding_frac'), 0.05)
        ) OVER (PARTITION BY run) - 1 END AS ceiling_ns
    FROM weighed
)

SELECT
    run,
    row_number() OVER (
        PARTITION BY run
        ORDER BY
            level <> 'critical', level = 'note', level = 'critical' AND code <> 'out_of_memory',
            input_ns IS NULL OR code <> 'input_starvation', least(cost_ns, ceiling_ns, room_ns) DESC, path_ns DESC, level = 'low', code, title
    ) AS position,
    level AS severity,
    title,
    round(cost_ns)::BIGINT AS cost_ns,
    cost_frac,
    coalesce(ranks, [])::INTEGER[] AS ranks,
    code,
    if(phase IS NULL, advice, replace(advice, 'whatif --run ' || run, 'whatif --run ' || run || ' --phase ' || phase))
        AS advice,
    coalesce('SET VARIABLE phase = ' || _sql_text(phase) || '; ', '') || evidence_sql AS evidence_sql,
    whatif, phase
FROM ordered
WHERE level IS NOT NULL
ORDER BY run, position;
