-- summary: The copies on the path in the chosen steps that need not hold them up, each with the share
--   that no kernel runs beside.
-- scope: run
-- requires: rows of _path_totals WHERE bound_by = 'gpu_memory'
-- grain: run, capture, step, start_ns
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: start_ns BIGINT Start of the segment, on the aligned clock.
-- column: fault VARCHAR `blocking_sync`, `pageable_copies` or `exposed_copies`.
-- column: gain_frac DOUBLE The share saved.
WITH bounds AS (
    SELECT
        run, capture, step,
        max(start_ns) FILTER (bound_by <> 'gpu_memory') AS last_other_ns,
        arg_min(starts_with(bound_by, 'gpu') AND NOT is_inferred, start_ns) AS begins_on_gpu
    FROM _path_segments
    SEMI JOIN _chosen_steps USING (run, capture, step)
    WHERE bound_by NOT IN ('launch', 'gap')
    GROUP BY ALL
),

steps AS (SELECT *, avg(begins_on_gpu::INTEGER) OVER (PARTITION BY run) >= 0.5 AS is_gpu_paced FROM bounds),

copies AS MATERIALIZED (
    SELECT
        run, capture, step, trace_id, p.start_ns AS aligned_ns,
        p.start_ns + offset_ns AS start_ns, p.end_ns + offset_ns AS end_ns,
        CASE
            -- A short copy to the host is only how a value is fetched.
            WHEN _copy_direction(name) = 'DtoH' AND duration_ns <= _usual_latency_ns()
                THEN if(_is_pageable(name), 'blocking_sync', NULL)
            WHEN _is_pageable(name) THEN 'pageable_copies'
            -- It only fills the time of a busy host, which would take as long without it.
            WHEN is_inferred THEN NULL
            -- A step's last copies hold up nothing if the next step waits for its host anyway.
            WHEN p.start_ns < last_other_ns OR is_gpu_paced
                THEN if(_copy_direction(name) IN ('HtoD', 'DtoH', 'PtoP'), 'exposed_copies', NULL)
        END AS fault
    FROM _path_segments AS p
    INNER JOIN steps USING (run, capture, step)
    INNER JOIN (SELECT trace_id, offset_ns FROM _aligned_traces) USING (trace_id)
    WHERE bound_by = 'gpu_memory' AND fault IS NOT NULL
),

-- A pageable copy stops the host too, so communication beside it hides nothing.
blocking AS (FROM copies WHERE fault <> 'exposed_copies'),

unblocking AS (FROM copies WHERE fault = 'exposed_copies'),

computing AS MATERIALIZED (
    SELECT run, rank, trace_id, event_id, start_ns, end_ns FROM _gpu_work SEMI JOIN blocking USING (trace_id) WHERE kind = 'compute'
),

running AS MATERIALIZED (
    SELECT run, rank, trace_id, event_id, start_ns, end_ns
    FROM _gpu_work
    SEMI JOIN unblocking USING (trace_id)
    WHERE kind IN ('compute', 'comm')
),

computed AS MATERIALIZED (FROM _as_pieces('computing')),

ran AS MATERIALIZED (FROM _as_pieces('running'))

SELECT run, capture, step, aligned_ns AS start_ns, fault, 1 - within_ns / nullif(end_ns - start_ns, 0) AS gain_frac
FROM (FROM _with_cover('blocking', 'computed') UNION ALL FROM _with_cover('unblocking', 'ran'));
