-- summary: `critical_path` within a window, in HTA's classes, with each event's track.
-- param: hta_window_ns BIGINT[] The window's start and end.
-- param: hta_loading VARCHAR[] Regular expressions for the spans that load data.
-- HTA tells a delay's kind by what came before it: a launch, or other GPU work.
WITH delays AS (
    SELECT * REPLACE (CASE
        WHEN bound_by NOT IN ('launch', 'gap') THEN bound_by
        WHEN last_value(if(bound_by IN ('launch', 'gap'), NULL, bound_by) IGNORE NULLS) OVER so_far NOT IN ('host', 'untraced') THEN 'gap'
        ELSE 'launch'
    END AS bound_by)
    FROM critical_path_v1
    WINDOW so_far AS (PARTITION BY run, capture ORDER BY start_ns ROWS UNBOUNDED PRECEDING)
),

clipped AS (
    SELECT * REPLACE (
        greatest(start_ns, (getvariable('hta_window_ns')::BIGINT[])[1]) AS start_ns,
        least(end_ns, (getvariable('hta_window_ns')::BIGINT[])[2]) AS end_ns
    )
    FROM delays
)

SELECT
    p.run, p.rank, trace_id, event_id, p.start_ns, p.end_ns,
    p.name, e.category, e.pid, e.tid, e.stream,
    'critical_path_' || CASE p.bound_by
        WHEN 'launch' THEN 'kernel_launch_delay'
        WHEN 'gap' THEN 'kernel_kernel_delay'
        WHEN 'untraced' THEN 'dependency'
        ELSE 'operator'
    END AS type,
    CASE
        WHEN p.bound_by = 'launch' THEN 'gpu_kernel_launch_overhead'
        WHEN p.bound_by = 'gap' THEN 'gpu_kernel_kernel_overhead'
        WHEN p.bound_by = 'communication' THEN 'gpu_communication_bound'
        WHEN p.bound_by IN ('gpu_compute', 'gpu_memory') THEN 'gpu_compute_bound'
        WHEN list_bool_or([
            regexp_matches(p.name, r) OR regexp_matches(op_name, r) OR regexp_matches(annotation, r)
            FOR r IN getvariable('hta_loading')::VARCHAR[]
        ]) THEN 'data_loading'
        ELSE 'cpu_bound'
    END AS bound_by
FROM clipped AS p
LEFT JOIN events AS e USING (trace_id, event_id)
WHERE p.end_ns > p.start_ns;
