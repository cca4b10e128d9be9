-- summary: An arrow wherever `_hta_path` moves to another thread or stream.
WITH moves AS (
    SELECT
        run, rank, trace_id,
        lag(pid) OVER in_time AS from_pid,
        lag(tid) OVER in_time AS from_tid,
        lag(start_ns) OVER in_time AS from_ns,
        pid AS to_pid, tid AS to_tid, start_ns AS to_ns,
        start_ns - lag(end_ns) OVER in_time AS delay_ns,
        stream IS NOT NULL AND lag(stream) OVER in_time IS NULL AS is_launch
    FROM _hta_path
    WHERE type = 'critical_path_operator'
    WINDOW in_time AS (PARTITION BY run, rank, trace_id ORDER BY start_ns)
)

SELECT
    *,
    'critical_path' AS category,
    'critical_path' AS name,
    -- Beyond the correlation ids, which the trace's own arrows use.
    (1::BIGINT << 40) + row_number() OVER (PARTITION BY trace_id ORDER BY to_ns) AS flow_id,
    json_object(
        'weight', delay_ns / 1000, 'critical', true,
        'type', 'critical_path_' || if(is_launch, 'kernel_launch_delay', 'sync_dependency')
    ) AS args
FROM moves
WHERE from_pid <> to_pid OR from_tid <> to_tid
ORDER BY run, trace_id, to_ns;
