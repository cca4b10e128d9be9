-- summary: Ranks whose last call went over gloo, and was that of every member seen. It is retired, but
--   may have failed for want of a member that left no dump, or whose dump does not show the group.
-- scope: run
-- requires: rows of _dump_usage WHERE is_gloo
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: unlisted_ranks INTEGER[] As in `_unlisted_members`.
WITH last_groups AS (
    SELECT DISTINCT ON (trace_id) trace_id, process_group, is_gloo
    FROM _dump_usage
    ORDER BY trace_id, last_record_id DESC
),

ended AS (
    SELECT run, p.rank, group_id, len(g.ranks) AS members
    FROM _dump_positions AS p
    SEMI JOIN (FROM last_groups WHERE is_gloo) USING (trace_id, process_group)
    SEMI JOIN (FROM dumps_v1 WHERE status = 'present') USING (trace_id)
    INNER JOIN dump_groups_v1 AS g USING (run, group_id)
    WHERE members_from = 'inferred'
    QUALIFY count(*) OVER (PARTITION BY run, group_id) = members
)

SELECT run, rank, unlisted_ranks
FROM ended
LEFT JOIN _unlisted_members USING (run, group_id)
WHERE
    unlisted_ranks IS NOT NULL
    OR (members = 1 AND (run NOT IN (FROM _sized_runs) OR run IN (SELECT run FROM _parties WHERE NOT is_seen)));
