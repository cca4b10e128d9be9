-- summary: `launches` in no order, so that a sum over it sorts and stores nothing.
-- scope: rank
-- param: slow_call_ns BIGINT = 50000 A launch call longer than this is an outlier.
-- param: long_latency_ns BIGINT = 100000 A latency longer than this is an outlier.
WITH work AS (SELECT * FROM _gpu_work WHERE kind <> 'sync')

SELECT
    run, rank, trace_id, step, launch_name, name,
    launch_end_ns - launch_start_ns AS call_ns,
    duration_ns AS gpu_ns,
    greatest(start_ns - launch_end_ns, 0) AS delay_ns,
    least(greatest(reach_ns - launch_end_ns, 0), delay_ns) AS queued_ns,
    delay_ns - queued_ns AS latency_ns,
    CASE
        WHEN call_ns > coalesce(getvariable('slow_call_ns'), 50000) THEN 'slow_call'
        WHEN latency_ns > coalesce(getvariable('long_latency_ns'), 100000) THEN 'long_latency'
        WHEN gpu_ns < call_ns THEN 'short_work'
    END AS outlier,
    kind, device, stream, correlation, launch_id, event_id, start_ns
FROM _with_reach('work', (trace_id, device, stream))
WHERE launch_id IS NOT NULL;
