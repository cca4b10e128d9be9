-- summary: Members of matched collectives on the aligned clock, and when each was released: at
--   the last arrival that it had to wait for.
-- scope: run
-- requires: rows of _comm_matches
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: capture INTEGER Capture.
-- column: collective_id BIGINT Shared by the members.
-- column: members_seen BIGINT Members that were traced and matched.
-- column: matched_by VARCHAR As in `collectives`.
-- column: step BIGINT Step number; NULL outside every step.
-- column: name VARCHAR Name as recorded.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: size_bytes BIGINT The whole buffer.
-- column: peer INTEGER The other rank of a send or receive.
-- column: activity_id BIGINT The kernel or gloo span, which the calls of a batch share.
-- column: fused_id BIGINT Shared by the sends and receives of one launch.
-- column: is_on_host BOOLEAN Whether it is a gloo call.
-- column: process_group VARCHAR The group's name.
-- column: group_size INTEGER Members.
-- column: offset_ns BIGINT Subtract it to align.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: met_ns BIGINT The last arrival.
-- column: is_latest_seen BOOLEAN Whether this member came last.
-- column: has_waited BOOLEAN Whether it could not end before the last arrival.
-- column: released_ns BIGINT When its waiting ended.
WITH members AS (
    SELECT
        m.run, m.rank, m.trace_id, m.event_id, m.capture, m.collective_id, m.members_seen,
        m.matched_by, c.step, c.name, c.op, c.size_bytes, p.peer, c.activity_id, c.fused_id,
        c.is_on_host,
        coalesce(c.process_group, m.inferred_group) AS process_group,
        greatest(
            if(m.is_p2p, 2, coalesce(m.inferred_size, c.group_size, t.world_size)), m.members_seen
        )::INTEGER AS group_size,
        t.offset_ns,
        c.start_ns - t.offset_ns AS start_ns,
        c.end_ns - t.offset_ns AS end_ns
    FROM _comm_matches AS m
    INNER JOIN _comm_events AS c USING (trace_id, event_id)
    INNER JOIN _aligned_traces AS t USING (trace_id)
    LEFT JOIN _comm_peers AS p USING (trace_id, event_id)
),

met AS (
    SELECT
        *,
        max(start_ns) OVER one AS met_ns,
        arg_max(rank, (start_ns, -rank)) OVER one = rank AS is_latest_seen,
        -- A sender or a root can be done before the others come. One that lasts until nearly
        -- then did wait, and the clocks are a little off.
        _is_rendezvous(op) OR 5 * (end_ns - start_ns) >= 4 * (met_ns - start_ns) AS has_waited
    FROM members
    WINDOW one AS (PARTITION BY collective_id)
)

SELECT
    *,
    least(
        greatest(start_ns, max(met_ns) FILTER (has_waited) OVER (PARTITION BY trace_id, fused_id)),
        end_ns
    ) AS released_ns
FROM met;
