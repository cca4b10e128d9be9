-- summary: Sends and receives of gloo during which the thread began other work, as after `isend`. Such a
--   span ends when it is waited for, which says nothing of when the data arrived.
-- scope: rank
-- requires: rows of _comm_events WHERE is_on_host AND op IN ('send', 'recv')
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
WITH transfers AS MATERIALIZED (
    SELECT t.run, t.rank, trace_id, event_id, thread, t.start_ns, t.end_ns
    FROM _host_tree AS t
    SEMI JOIN (FROM _comm_events WHERE is_on_host AND op IN ('send', 'recv')) USING (trace_id, event_id)
),

-- Not Python's frames: the wait itself is one.
work AS (
    SELECT trace_id, thread, start_ns
    FROM _host_tree
    SEMI JOIN transfers USING (trace_id, thread)
    WHERE category IN ('cpu_op', 'user_annotation')
)

SELECT t.run, t.rank, t.trace_id, t.event_id
FROM transfers AS t
ASOF INNER JOIN work AS w ON t.trace_id = w.trace_id AND t.thread = w.thread AND t.start_ns < w.start_ns
WHERE w.start_ns < t.end_ns;
