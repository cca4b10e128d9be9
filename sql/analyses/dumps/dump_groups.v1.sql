-- summary: The process groups that the dumps know, and their members.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, group_id
-- caveat: Gloo dumps list no members. They then come from the run's traces, else from the ranks
--   whose entries mention the group, which cannot reveal a rank that never used it.
-- empty: There are no flight-recorder dumps.
-- column: run VARCHAR Run name.
-- column: group_id VARCHAR Tells apart groups that share a name.
-- column: process_group VARCHAR The group's name.
-- column: description VARCHAR Such as `default_pg`.
-- column: ranks INTEGER[] Global ranks of its members, in the group's order.
-- column: members_from VARCHAR `dump`, `trace`, `world` for a default group, or `inferred`.
-- check: len(ranks) > 0
WITH seen AS (
    SELECT
        run, group_id, process_group, list_id,
        max(description) AS description,
        list(rank ORDER BY rank) AS ranks
    FROM _dump_positions
    SEMI JOIN (FROM dumps_v1 WHERE status = 'present') USING (trace_id)
    GROUP BY run, group_id, process_group, list_id
),

listed AS (SELECT DISTINCT ON (run, list_id) run, list_id, ranks FROM _dump_configs),

traced AS (
    SELECT run, process_group, any_value(ranks) AS ranks
    FROM process_groups_v1
    GROUP BY ALL
    HAVING count(DISTINCT ranks) = 1
),

world AS (SELECT run, list(rank ORDER BY rank) AS ranks FROM dumps_v1 GROUP BY run)

SELECT
    run, group_id, process_group, seen.description,
    coalesce(
        listed.ranks,
        traced.ranks,
        if(seen.description = 'default_pg' OR process_group = '0', world.ranks, seen.ranks)
    ) AS ranks,
    CASE
        WHEN listed.ranks IS NOT NULL THEN 'dump'
        WHEN traced.ranks IS NOT NULL THEN 'trace'
        WHEN seen.description = 'default_pg' OR process_group = '0' THEN 'world'
        ELSE 'inferred'
    END AS members_from
FROM seen
INNER JOIN world USING (run)
LEFT JOIN listed USING (run, list_id)
LEFT JOIN traced USING (run, process_group)
ORDER BY run, try_cast(process_group AS BIGINT), group_id;
