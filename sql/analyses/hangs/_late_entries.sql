-- summary: Ranks that entered their group's last call only after a peer had timed out in it. Their
--   dumps then look as if everyone had come.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: seq BIGINT The call's sequence number.
-- column: late_ns BIGINT How long after the first member.
-- column: timeout_ns BIGINT That member's time-out.
WITH calls AS NOT MATERIALIZED (FROM _dump_calls WHERE NOT is_point_to_point AND batch_position = 0),

-- A host runs ahead of its device, so its oldest unfinished call counts.
last_calls AS (SELECT run, group_id, least(min(enqueued_seq), min(done_seq) + 1) AS seq FROM _dump_members GROUP BY ALL),

-- A member that gave up has recorded nothing since, and on a device has not finished the call.
entered AS MATERIALIZED (
    SELECT
        c.run, c.rank, trace_id, c.record_id, group_id, seq, c.created_at_ns,
        min(c.created_at_ns) OVER members AS first_ns,
        arg_min(p.timeout_ns, c.created_at_ns) OVER members AS patience_ns,
        arg_min(d.end_ns, c.created_at_ns) OVER members < c.created_at_ns
        AND NOT arg_min(c.is_on_device AND c.is_finished, c.created_at_ns) OVER members AS was_given_up
    FROM calls AS c
    SEMI JOIN last_calls USING (run, group_id, seq)
    INNER JOIN _dump_positions AS p USING (trace_id, group_id)
    INNER JOIN dumps_v1 AS d USING (trace_id)
    WINDOW members AS (PARTITION BY c.run, group_id)
    QUALIFY was_given_up AND c.created_at_ns - first_ns > patience_ns
),

previous AS (
    SELECT c.run, c.group_id, c.seq, e.trace_id AS late_trace, e.record_id AS late_id
    FROM _dump_calls AS c
    INNER JOIN entered AS e ON c.trace_id = e.trace_id AND c.record_id = e.record_id - 1
),

released AS (
    SELECT late_trace AS trace_id, late_id AS record_id, max(created_at_ns) AS released_ns
    FROM _dump_calls
    INNER JOIN previous USING (run, group_id, seq)
    GROUP BY ALL
)

SELECT DISTINCT ON (run, rank) run, rank, group_id, seq, created_at_ns - first_ns AS late_ns, patience_ns AS timeout_ns
FROM entered
INNER JOIN released USING (trace_id, record_id)
-- Otherwise it was waiting in its previous call, or only its clock is ahead.
WHERE 2 * (created_at_ns - released_ns) > patience_ns
ORDER BY run, rank, record_id;
