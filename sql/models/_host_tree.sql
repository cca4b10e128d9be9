-- summary: Each host span's parent: the last-started span on its thread that contains it.
-- scope: rank
-- requires: trace
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: category VARCHAR As in `events`.
-- column: name VARCHAR Name as recorded.
-- column: pid VARCHAR Process.
-- column: tid VARCHAR Thread.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: thread BIGINT A number for the process and thread.
-- column: position BIGINT Place in the order.
-- column: parent_id BIGINT The enclosing span.
WITH on_host AS (
    SELECT run, rank, trace_id, event_id, category, name, pid, tid, start_ns, end_ns, external_id
    FROM events
    WHERE phase = 'X' AND end_ns IS NOT NULL AND _is_on_host(category)
    UNION ALL
    SELECT *, NULL FROM _xla_markers
),

spans AS (
    SELECT
        run, rank, trace_id, event_id, category, name, pid, tid, start_ns, end_ns,
        _thread_number(pid, tid) AS thread,
        -- Parents sort first. Of two equal spans, the one of the higher level is the parent.
        row_number() OVER (
            PARTITION BY trace_id, thread
            ORDER BY
                start_ns,
                end_ns DESC,
                CASE category
                    WHEN 'user_annotation' THEN 0 WHEN 'python_function' THEN 1
                    WHEN 'cpu_op' THEN 2 WHEN 'cuda_driver' THEN 4 ELSE 3
                END,
                external_id,
                event_id
        ) AS position
    FROM on_host
)

SELECT
    *,
    -- Among the spans that end no earlier, the one that sorts just before. Counting opens and
    -- closes would be quicker, but goes wrong for good once two spans cross.
    lag(event_id ORDER BY position) OVER (
        PARTITION BY trace_id, thread ORDER BY end_ns DESC, position ROWS UNBOUNDED PRECEDING
    ) AS parent_id
FROM spans;
