-- summary: The call at which each blocked rank stands: its oldest unfinished one, since the host
--   runs ahead of the device. A background thread's call does not count if it began later than others' waits, and is
--   held up only by them.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: record_id BIGINT Order within the process.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: process_group VARCHAR The group's name.
-- column: seq BIGINT Sequence number.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: is_p2p BOOLEAN Whether it is a send or receive.
-- column: peer INTEGER The other rank of a send or receive.
-- column: state VARCHAR `scheduled`, `started` or `completed`.
-- column: stack_id VARCHAR The row in `dump_stacks`.
-- column: created_at_ns BIGINT When the host enqueued it.
-- column: is_inside_call BOOLEAN Whether its host never returned from the library's call.
-- column: is_on_host BOOLEAN Whether its library retires a call that failed like one that finished.
-- column: call VARCHAR The call in words.
-- column: rank_node VARCHAR The rank's node in the wait-for graph.
-- column: call_node VARCHAR The call's node in the wait-for graph.
WITH background AS MATERIALIZED (SELECT trace_id, process_group, true AS is_background FROM _background_groups),

-- A rank whose GPU has served a later call need not be waiting for a peer without a dump.
unfinished AS (
    SELECT
        run, rank, is_background,
        coalesce(
            min(record_id) FILTER (record_id = stuck_id),
            if(arg_min(has_every_dump, record_id), NULL, min(record_id) FILTER (is_overtaken)),
            min(record_id)
        ) AS record_id
    FROM _pending_calls
    LEFT JOIN _overwritten_waits USING (run, rank)
    LEFT JOIN background USING (trace_id, process_group)
    GROUP BY ALL
),

-- Gloo retires a call that timed out. It shows as a final entry that some member did not reach in time.
laggards AS (
    SELECT run, group_id, min(seq) AS seq
    FROM (
        SELECT run, group_id, enqueued_seq AS seq FROM _dump_members
        UNION ALL
        SELECT run, group_id, seq - 1 FROM _late_entries
        UNION ALL
        -- An empty dump may be of another recorder, unless the others have got no further than their first call.
        SELECT run, group_id, 0
        FROM _dump_members
        INNER JOIN dumps_v1 USING (run, rank)
        GROUP BY run, group_id
        HAVING max(enqueued_seq) = 1 AND bool_or(has_dump AND entries = 0)
    )
    GROUP BY ALL
),

finals AS (
    SELECT trace_id, max(last_record_id) AS final_id, max(last_record_id) FILTER (is_background IS NULL) AS main_final_id
    FROM _dump_usage
    LEFT JOIN background USING (trace_id, process_group)
    GROUP BY trace_id
),

timed_out AS (
    SELECT c.run, c.rank, is_background, min(c.record_id) AS record_id
    FROM _dump_calls AS c
    INNER JOIN laggards AS l ON c.run = l.run AND c.group_id = l.group_id AND c.seq > l.seq
    INNER JOIN finals USING (trace_id)
    LEFT JOIN background USING (trace_id, process_group)
    WHERE NOT c.is_on_device AND NOT c.is_point_to_point
    GROUP BY ALL
    HAVING bool_or(c.record_id IN (final_id, main_final_id))
),

oldest AS (
    SELECT DISTINCT ON (run, rank, is_background) *
    FROM (SELECT *, false AS is_retired FROM unfinished UNION ALL SELECT *, true FROM timed_out)
    ANTI JOIN _late_entries USING (run, rank)
    ORDER BY run, rank, is_background, is_retired
),

candidates AS MATERIALIZED (FROM _dump_peers INNER JOIN oldest USING (run, rank, record_id)),

in_main AS (SELECT run, rank FROM candidates WHERE is_background IS NULL),

-- How far the members have got whose main thread is known to wait for nobody.
unblocked AS (
    SELECT run, group_id, min(coalesce(enqueued_seq, 0)) AS least_seq
    FROM _dump_members
    ANTI JOIN in_main USING (run, rank)
    ANTI JOIN _hidden_transfers USING (run, rank)
    WHERE has_dump
    GROUP BY ALL
),

blocks AS (
    SELECT candidates.*
    FROM candidates
    LEFT JOIN unblocked USING (run, group_id)
    QUALIFY (
        is_background AND created_at_ns > min(created_at_ns) FILTER (is_background IS NULL) OVER (PARTITION BY run)
        AND (bool_or(is_background IS NULL) OVER (PARTITION BY run, rank) OR (NOT is_p2p AND coalesce(least_seq >= seq, true)))
    ) IS NOT true
)

SELECT DISTINCT ON (e.run, e.rank)
    e.run, e.rank, e.record_id, e.group_id, e.process_group, e.seq, e.op, e.is_p2p, e.peer,
    e.state, e.stack_id, e.created_at_ns,
    -- The entry is written before the call into NCCL, and the counter after it.
    coalesce(
        e.record_id = final_id AND e.state = 'scheduled' AND _is_device_backend(e.backend)
        AND NOT (p.may_have_batches OR p.is_hooked) AND s.local_group_id IS NOT NULL AND coalesce(s.last_enqueued, 0) = e.seq - 1,
        false
    ) AS is_inside_call,
    NOT _is_device_backend(e.backend) AS is_on_host,
    _call_text(e.op, e.seq, e.peer, e.process_group, g.description) AS call,
    'rank ' || e.rank AS rank_node,
    -- All members of a collective wait in one node, which keeps the graph linear in size.
    if(e.is_p2p, 'p2p ' || e.rank, concat('call ', e.group_id, ' ', e.seq)) AS call_node
FROM blocks AS e
INNER JOIN dump_groups_v1 AS g USING (run, group_id)
INNER JOIN finals USING (trace_id)
LEFT JOIN _dump_positions AS p ON e.trace_id = p.trace_id AND e.process_group = p.process_group
LEFT JOIN dump_status_v1 AS s ON e.trace_id = s.trace_id AND e.process_group = s.process_group
ORDER BY e.run, e.rank, is_retired, e.record_id;
