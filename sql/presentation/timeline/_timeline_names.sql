-- summary: The metadata events that name and sort the timeline's processes and tracks.
-- scope: run
WITH tracks AS (
    SELECT
        s.run, s.pid, s.tid,
        'rank ' || s.rank || coalesce(' GPU ' || s.device, ' host') AS process_name,
        concat_ws(
            ' ',
            if(s.kind = 'thread', coalesce(min(t.name), concat('thread ', s.source_tid)), NULL),
            if(s.kind = 'thread', NULL, concat_ws(' ', 'stream', s.source_tid, nullif(s.kind, 'stream'))),
            '(overlap ' || nullif(s.lane, 0) || ')'
        ) AS thread_name
    FROM (SELECT DISTINCT * EXCLUDE (event_id, start_ns, end_ns) FROM _timeline_slices) AS s
    LEFT JOIN threads_v1 AS t
        ON s.trace_id = t.trace_id AND s.source_pid = t.pid AND s.source_tid = t.tid
    GROUP BY s.run, s.pid, s.tid, s.rank, s.device, s.kind, s.source_tid, s.lane
    UNION ALL
    SELECT DISTINCT run, pid, tid, 'critical path', track_name FROM _timeline_path
),

names AS (
    SELECT
        run, pid, 0 AS tid,
        unnest(['process_name', 'process_sort_index']) AS name,
        unnest([json_object('name', process_name), json_object('sort_index', pid)]) AS args
    FROM (SELECT DISTINCT run, pid, process_name FROM tracks)
    UNION ALL
    SELECT
        run, pid, tid,
        unnest(['thread_name', 'thread_sort_index']),
        unnest([json_object('name', thread_name), json_object('sort_index', tid)])
    FROM tracks
)

SELECT *, 'M' AS phase, NULL::BIGINT AS start_ns
FROM names
ORDER BY pid, tid, name;
