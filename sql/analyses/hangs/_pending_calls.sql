-- summary: The entries in which ranks may still be. Gloo retires a call only after it has woken the
--   caller, so one that all entered and half have left is over. Without every dump, the others must
--   also have gone further.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, rank, record_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The dump.
-- column: process_group VARCHAR The group's name.
-- column: record_id BIGINT Order within the process.
-- column: has_every_dump BOOLEAN Whether all members of its group have one.
-- column: is_overtaken BOOLEAN Whether a peer's GPU has finished it, which it could not without this rank's data.
WITH unfinished AS MATERIALIZED (
    SELECT run, rank, trace_id, process_group, record_id, group_id, seq, op, backend, is_on_device, is_point_to_point
    FROM _dump_calls
    ANTI JOIN (FROM _dump_positions WHERE is_mixed) USING (trace_id, group_id)
    ANTI JOIN _unawaited_transfers USING (trace_id, record_id)
    WHERE NOT is_finished
),

reached AS MATERIALIZED (
    SELECT
        run, group_id, count(*) FILTER (has_dump) AS members, bool_and(has_dump) AS has_every_dump, max(done_seq) AS done_seq,
        if(
            bool_and(has_dump)
            AND (members_from <> 'inferred' OR run NOT IN (SELECT run FROM dumps_v1 WHERE status <> 'present')),
            min(coalesce(enqueued_seq, 0)),
            least(min(enqueued_seq), coalesce(min(enqueued_seq, 2)[2] - 1, 0))
        ) AS reached_seq
    FROM _dump_members
    INNER JOIN dump_groups_v1 USING (run, group_id)
    GROUP BY run, group_id, members_from
),

passed AS (
    SELECT run, group_id, seq, false AS is_point_to_point
    FROM unfinished
    INNER JOIN reached USING (run, group_id)
    WHERE backend = 'gloo' AND NOT is_point_to_point AND seq <= reached_seq
    GROUP BY run, group_id, seq, members
    -- A root can leave before anyone has its data.
    HAVING 2 * count(*) <= members AND (bool_and(_is_rendezvous(op)) OR members - count(*) > 1)
)

SELECT
    run, rank, trace_id, process_group, record_id, has_every_dump,
    is_on_device AND NOT is_point_to_point AND _is_rendezvous(op) AND seq <= done_seq AS is_overtaken
FROM unfinished
ANTI JOIN passed USING (run, group_id, seq, is_point_to_point)
LEFT JOIN reached USING (run, group_id);
