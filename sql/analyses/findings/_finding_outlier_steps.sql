-- summary: Steps far longer than the rest. Their excess is spread over all steps.
-- scope: run
-- requires: rows of _outlier_claims
-- grain: run, code, title
WITH outliers AS (
    SELECT run, capture, step, excess_ns, sum(claimed_ns) AS claimed_ns FROM _outlier_claims GROUP BY ALL
),

carriers AS (
    SELECT run, cause
    FROM _outlier_claims
    GROUP BY run, cause
    QUALIFY 3 * sum(claimed_ns) >= 2 * sum(sum(claimed_ns)) OVER (PARTITION BY run)
),

-- The finding on input has their loading.
fetchers AS (
    SELECT
        run, capture, job_step AS step, bool_or(extra.run IS NOT NULL) AS has_extra_fetches,
        max(total_ns) - median(max(total_ns)) OVER (PARTITION BY run) AS more_loading_ns
    FROM _chosen_spans
    INNER JOIN (SELECT trace_id, step, total_ns FROM data_loading_v1) USING (trace_id, step)
    LEFT JOIN _extra_fetches AS extra USING (run, trace_id, step)
    GROUP BY run, capture, job_step
),

holders AS (
    SELECT run, capture, step, rank
    FROM _step_causes
    SEMI JOIN outliers USING (run, capture, step)
    GROUP BY run, capture, step, rank
    QUALIFY row_number() OVER (PARTITION BY run, capture, step ORDER BY sum(time_ns) DESC, rank) = 1
)

SELECT
    run,
    'outlier_steps' AS code,
    format(
        '{} of {} steps took far longer than the rest, most of all step {}', count(*), any_value(steps),
        first(step ORDER BY excess_ns DESC, step)
    ) AS title,
    sum(claimed_ns) / any_value(steps) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    'That one took ' || _duration(max(excess_ns)) || ' longer'
    || if(run IN (SELECT run FROM _blame WHERE code <> 'stage_imbalance'), ' than the causes across ranks explain', '')
    || coalesce(', held up by ' || _ranks_text(first(late_ranks ORDER BY excess_ns DESC, step)), '')
    || if(2 * first(more_loading_ns ORDER BY excess_ns DESC, step) > max(excess_ns), ', mostly in loading, which this cost leaves out', '')
    || '. ' || coalesce(
        if(count(errand) = count(*) AND count(DISTINCT _span_text(errand)) = 1, 'These steps spend it', 'It spends that') || ' mostly in '
        || _span_text(first(errand ORDER BY excess_ns DESC)) || coalesce(first(caller_text ORDER BY excess_ns DESC), '') || coalesce(
            ', and others in ' || _span_text(list_filter(
                list(errand ORDER BY excess_ns DESC), lambda other: _span_text(other) <> _span_text(first(errand ORDER BY excess_ns DESC))
            )[1]), ''
        ) || '.' || coalesce(' ' || _interruption_advice(first(errand ORDER BY excess_ns DESC)), '') || if(
            -- Without a record of its own, a collection is charged to the code that sets it off.
            bool_or(is_label OR _is_built_in_frame(errand) OR _is_garbage_collection(errand) OR _awaits_array(errand)),
            '', ' A garbage collection there would look the same.'
        ),
        if(first(has_extra_fetches ORDER BY excess_ns DESC, step), 'It fetches far more batches than the rest, as an evaluation does.', NULL),
        CASE any_value(cause)
            WHEN 'exposed_communication'
                THEN 'These steps spend it mostly in communication. Unless they reduce the gradients that the '
                || 'others accumulate, look at the network, and at any rank that has no trace.'
            WHEN 'pageable_copies' THEN 'These steps spend it mostly in copies of pageable memory, as a checkpoint makes. Copy into pinned memory.'
        END,
        'Its products do ' || _times_text(first(load_ratio ORDER BY excess_ns DESC, step)) || ' the usual arithmetic'
        || CASE sign(first(call_ratio ORDER BY excess_ns DESC, step) - 1)
            WHEN 0 THEN ' in as many calls, so its input is larger. Only padding is waste there: batch by length, or by tokens.'
            WHEN 1 THEN ', in more calls, as with evaluation, a further pass or a longer generation.'
            ELSE ', in fewer calls, as with evaluation on a large batch.'
        END || if(count(load_ratio) < count(*), ' That does not explain all of these steps.', ''),
        if(any_value(cause) = 'gpu_bound', 'These steps spend it mostly in GPU kernels: look for an unusual batch, evaluation or throttling.', NULL),
        'Look for garbage collection, checkpoints, evaluation, recompilation or an unusual batch.'
    ) AS advice,
    _evidence(
        'critical_path', run, 'AND step = ' || first(step ORDER BY excess_ns DESC, step) || ' ORDER BY duration_ns DESC'
    ) AS evidence_sql
FROM outliers
INNER JOIN holders USING (run, capture, step)
INNER JOIN _chosen_steps USING (run, capture, step)
LEFT JOIN _long_step_errands USING (run, capture, step)
LEFT JOIN _long_step_loads USING (run, capture, step)
LEFT JOIN _long_step_ranks USING (run, capture, step)
LEFT JOIN fetchers USING (run, capture, step)
LEFT JOIN carriers USING (run)
GROUP BY run;
