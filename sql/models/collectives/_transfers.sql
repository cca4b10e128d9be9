-- summary: Each collective or send once, with its bytes and the time in which they moved.
-- scope: run
-- requires: rows of _comm_events
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording of the member that came last.
-- column: event_id BIGINT Its row in `_comm_events`.
-- column: step BIGINT Its step there.
-- column: collective_id BIGINT As in `collectives`; NULL if unmatched.
-- column: is_on_host BOOLEAN Whether it is a gloo call.
-- column: process_group VARCHAR The group's name.
-- column: op VARCHAR Operation; `send` stands for a receive too.
-- column: size_bytes BIGINT The whole buffer; of a matched all-to-all, the most that a member sends or gets.
-- column: group_size INTEGER Members.
-- column: transfer_ns DOUBLE From the last arrival to its end.
-- column: is_lower_bound BOOLEAN Whether some members were untraced or unmatched.
-- column: is_main BOOLEAN False if its kernel moves more to another peer or in the other direction.
WITH calls AS (
    -- A batch's messages to one peer share their kernel and their link.
    SELECT *, sum(size_bytes) OVER (PARTITION BY trace_id, activity_id, op, coalesce(peer, -place)) AS link_bytes
    FROM _comm_events
)

SELECT
    c.run, trace_id, event_id, c.step, a.collective_id, c.is_on_host,
    coalesce(a.process_group, c.process_group) AS process_group,
    if(c.op = 'recv', 'send', c.op) AS op,
    if(
        c.op = 'all_to_all' AND a.collective_id IS NOT NULL,
        max(greatest(c.size_bytes, c.received_bytes)) OVER (PARTITION BY c.run, a.collective_id), c.size_bytes
    ) AS size_bytes,
    coalesce(a.group_size, if(c.op IN ('send', 'recv'), 2, c.group_size), nullif(t.world_size, 1)) AS group_size,
    coalesce(a.end_ns - a.released_ns, c.end_ns - c.start_ns) * coalesce(c.size_bytes / nullif(link_bytes, 0), 1) AS transfer_ns,
    coalesce(a.members_seen < a.group_size, true) AS is_lower_bound,
    coalesce(1.25 * link_bytes >= max(link_bytes) OVER (PARTITION BY trace_id, c.activity_id), true) AS is_main
FROM calls AS c
INNER JOIN _aligned_traces AS t USING (trace_id)
LEFT JOIN _arrivals AS a USING (trace_id, event_id)
QUALIFY coalesce(a.is_latest_seen, true);
