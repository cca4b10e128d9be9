-- summary: The rank that `diff` names for each name on the critical path. The path wanders between equal
--   ranks, so a rank is named only if it holds most of that time in the run where it is longer. Where
--   one rank does much less of it and another much more, the new one is named, and the old is `from_rank`.
CREATE MACRO _path_owners(measures, work_by_rank, compared_steps) AS TABLE
WITH holders AS MATERIALIZED (
    SELECT DISTINCT ON (name, is_candidate) name, is_candidate, side_ns, if(share > 2 / 3, rank, NULL) AS owner
    FROM (
        SELECT
            name, is_candidate, rank,
            sum(sum(total_ns / steps)) OVER (PARTITION BY is_candidate, name) AS side_ns,
            sum(total_ns / steps) / side_ns AS share
        FROM query_table(measures)
        WHERE section = 'critical_path'
        GROUP BY is_candidate, name, rank
    )
    ORDER BY name, is_candidate, share DESC, rank
),

handed_over AS (
    SELECT name, min(owner) FILTER (NOT is_candidate) AS from_rank, min(owner) FILTER (is_candidate) AS to_rank
    FROM holders
    INNER JOIN query_table(work_by_rank) USING (name, owner)
    WHERE if(is_candidate, rank_ns, -rank_ns)
        >= greatest(side_ns / 2, (SELECT median(duration_ns) / 10 FROM query_table(compared_steps)))
    GROUP BY name
    HAVING count(*) = 2
)

SELECT DISTINCT ON (name) name, coalesce(to_rank, owner) AS owner, from_rank
FROM holders
LEFT JOIN handed_over USING (name)
ORDER BY name, side_ns DESC, holders.owner;
