-- summary: `dump_groups`, and the groups that only the logs know.
-- scope: run
-- requires: dump or log
-- stored: yes
-- grain: run, group_id
-- column: run VARCHAR Run name.
-- column: group_id VARCHAR Tells apart groups that share a name.
-- column: process_group VARCHAR The group's name.
-- column: description VARCHAR Such as `default_pg`.
-- column: ranks INTEGER[] Global ranks of its members, in the group's order.
-- column: members_from VARCHAR `dump`, `trace`, `world` for a default group, or `inferred`.
WITH logged AS (
    SELECT
        run, group_id,
        min(process_group) AS process_group,
        min(description) AS description,
        bool_or(is_world) AS is_world,
        _sorted_set(list(rank)) AS ranks
    FROM _log_waits
    ANTI JOIN dump_groups_v1 USING (run, group_id)
    GROUP BY ALL
),

world AS (SELECT run, list(rank ORDER BY rank) AS ranks FROM _parties GROUP BY run)

FROM dump_groups_v1
UNION ALL
SELECT
    run, group_id, process_group, description,
    if(is_world, world.ranks, logged.ranks),
    if(is_world, 'world', 'inferred')
FROM logged
INNER JOIN world USING (run);
