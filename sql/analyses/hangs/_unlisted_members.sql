-- summary: For a group whose members are inferred and all stand at one call, the other ranks that may
--   be members too. A dump rules its rank out only if it would show the group's previous call.
-- scope: run
-- requires: rows of dump_groups_v1 WHERE members_from = 'inferred'
-- grain: run, group_id
-- column: run VARCHAR Run name.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: unlisted_ranks INTEGER[] Ranks that have a dump.
WITH level AS MATERIALIZED (
    SELECT run, group_id, list(rank) AS ranks, min(coalesce(b.seq, enqueued_seq)) AS seq
    FROM _dump_members
    LEFT JOIN (FROM _dump_blocks WHERE NOT is_p2p) AS b USING (run, group_id, rank)
    SEMI JOIN (FROM dump_groups_v1 WHERE members_from = 'inferred') USING (run, group_id)
    SEMI JOIN _blocks USING (run)
    GROUP BY ALL
    HAVING count(DISTINCT coalesce(b.seq, enqueued_seq)) = 1
),

previous AS (
    SELECT c.run, c.group_id, min(created_at_ns) AS previous_ns
    FROM _dump_calls AS c
    INNER JOIN level AS l ON c.run = l.run AND c.group_id = l.group_id AND c.seq = l.seq - 1
    WHERE NOT is_point_to_point
    GROUP BY ALL
),

dumped AS (
    SELECT run, rank, start_ns, has_wrapped
    FROM dumps_v1
    LEFT JOIN (SELECT trace_id, min(first_record_id) > 0 AS has_wrapped FROM _dump_usage GROUP BY ALL) USING (trace_id)
    WHERE status = 'present'
)

SELECT run, group_id, list(rank ORDER BY rank) AS unlisted_ranks
FROM level
LEFT JOIN previous USING (run, group_id)
INNER JOIN dumped USING (run)
WHERE (seq = 1 OR (has_wrapped AND coalesce(start_ns > previous_ns, true))) AND NOT list_contains(ranks, rank)
GROUP BY ALL;
