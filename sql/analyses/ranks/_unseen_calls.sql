-- summary: Communication with a member that is untraced or unmatched, from the last traced arrival on.
--   What it takes beyond the quickest call of its kind may be waiting for that member.
-- scope: run
-- requires: rows of _arrivals
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: step BIGINT Step number; NULL outside every step.
-- column: lane BIGINT Its stream or thread.
-- column: is_on_host BOOLEAN Whether it is a gloo call.
-- column: is_alone BOOLEAN Whether no other member is known.
-- column: start_ns BIGINT Its start, or the last traced arrival.
-- column: end_ns BIGINT End.
-- column: surplus_ns BIGINT Its time beyond the quickest call's.
WITH calls AS (
    SELECT
        c.run, trace_id, event_id, c.step, c.lane, c.is_on_host,
        a.collective_id IS NULL AS is_alone,
        is_alone OR a.members_seen < a.group_size AS is_unseen,
        coalesce(a.released_ns + a.offset_ns, c.start_ns) AS from_ns,
        c.end_ns,
        c.end_ns - from_ns - min(c.end_ns - from_ns) OVER (PARTITION BY c.run, c.name, c.op, c.size_bytes) AS surplus_ns
    FROM _comm_events AS c
    LEFT JOIN _arrivals AS a USING (trace_id, event_id)
    WHERE c.place = 1 AND c.group_size IS DISTINCT FROM 1
)

SELECT run, trace_id, event_id, step, lane, is_on_host, is_alone, from_ns AS start_ns, end_ns, surplus_ns
FROM calls
WHERE is_unseen;
