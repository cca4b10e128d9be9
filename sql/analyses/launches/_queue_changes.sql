-- summary: `queue_length_series` in no order, so that a sum over it sorts and stores nothing.
-- scope: rank
WITH changes AS (
    SELECT
        run, rank, trace_id, device, stream, step, event_id,
        unnest([least(launch_start_ns, start_ns), start_ns]) AS at_ns,
        unnest([1, -1]) AS change
    FROM _gpu_work
    WHERE launch_id IS NOT NULL
)

SELECT
    run, rank, trace_id, device, stream, at_ns,
    sum(change) OVER in_time::INTEGER AS length,
    coalesce(lead(at_ns) OVER in_time - at_ns, 0) AS held_ns,
    change, step, event_id
FROM changes
WINDOW in_time AS (
    PARTITION BY trace_id, device, stream ORDER BY at_ns, change DESC, event_id
    ROWS UNBOUNDED PRECEDING
);
