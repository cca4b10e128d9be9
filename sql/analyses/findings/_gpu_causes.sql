-- summary: The path's time in kernels and copies in the chosen steps, under its most specific cause.
-- scope: run
-- requires: rows of _path_segments WHERE bound_by IN ('gpu_compute', 'gpu_memory')
-- grain: run, capture, step, rank, bound_by, annotation, op_name, name, family, cause
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: rank INTEGER Global rank.
-- column: bound_by VARCHAR As in `critical_path`.
-- column: annotation VARCHAR The innermost user label's name.
-- column: op_name VARCHAR The innermost operator's name.
-- column: name VARCHAR Name as recorded.
-- column: family VARCHAR As in `gpu_events`.
-- column: cause VARCHAR The code of the finding that it belongs to.
-- column: time_ns DOUBLE Its time.
-- column: gain_ns DOUBLE What that finding's fix would save of it.
WITH segments AS (
    SELECT
        p.*, family, coalesce(c.fault, k.fault, 'gpu_bound') AS cause, coalesce(c.gain_frac, k.gain_frac, 1) AS saved_frac
    FROM _path_segments AS p
    SEMI JOIN _chosen_steps USING (run, capture, step)
    LEFT JOIN _path_copies AS c USING (run, capture, step, start_ns)
    INNER JOIN _gpu_families USING (trace_id, event_id)
    LEFT JOIN _path_faults AS k USING (trace_id, event_id)
    WHERE bound_by IN ('gpu_compute', 'gpu_memory')
)

SELECT
    run, capture, step, rank, bound_by, annotation, op_name, name, family, cause,
    sum(duration_ns)::DOUBLE AS time_ns,
    sum(duration_ns * saved_frac) AS gain_ns
FROM segments
GROUP BY ALL;
