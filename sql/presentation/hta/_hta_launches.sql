-- summary: `launches` in HTA's columns.
-- param: hta_memory BOOLEAN = true Whether copies and memsets count.
SELECT
    run, rank, correlation,
    call_ns / 1000 AS cpu_duration,
    gpu_ns / 1000 AS gpu_duration,
    delay_ns / 1000 AS launch_delay
FROM launches_v1
WHERE _in_steps(step) AND (kind <> 'memory' OR coalesce(getvariable('hta_memory'), true))
ORDER BY run, rank, trace_id, correlation, event_id;
