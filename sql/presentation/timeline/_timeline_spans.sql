-- summary: The spans that touch a window, whole and aligned, each with its thread or stream.
-- scope: run
-- grain: run, trace_id, event_id
WITH spans AS (
    SELECT
        e.run, e.rank, e.trace_id, e.event_id,
        e.start_ns - t.offset_ns AS start_ns,
        e.end_ns - t.offset_ns AS end_ns,
        CASE
            WHEN _is_on_host(e.category) THEN 'thread'
            WHEN _is_gpu_work(e.category) THEN 'stream'
            WHEN e.category = 'gpu_user_annotation' THEN 'annotations'
            ELSE 'waits and ranges'
        END AS kind,
        if(kind = 'thread', NULL, coalesce(e.device, try_cast(e.pid AS INTEGER), 0)) AS device,
        if(kind = 'thread', e.pid, NULL) AS source_pid,
        if(kind = 'thread', e.tid, coalesce(e.stream::VARCHAR, e.tid)) AS source_tid
    FROM events AS e
    INNER JOIN (SELECT DISTINCT rank, trace_id, offset_ns FROM _timeline_windows) AS t
        USING (rank, trace_id)
    WHERE
        e.phase = 'X' AND e.end_ns IS NOT NULL
        AND (_is_on_host(e.category) OR _is_on_device(e.category))
)

SELECT
    s.*,
    dense_rank() OVER (
        PARTITION BY s.run
        ORDER BY
            s.rank, s.device NULLS FIRST, s.source_pid, try_cast(s.source_tid AS BIGINT),
            s.source_tid, s.kind
    ) AS track
FROM spans AS s
SEMI JOIN _timeline_windows AS w
    ON s.trace_id = w.trace_id AND s.start_ns < w.to_ns
    AND greatest(s.end_ns, s.start_ns + 1) > w.from_ns;
