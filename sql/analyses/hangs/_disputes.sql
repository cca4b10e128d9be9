-- summary: The two sides of each group's first fault: the camps of a mismatch, or else the ranks that
--   never entered a call and those that wait in it.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, group_id, ranks
-- column: run VARCHAR Run name.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: seq BIGINT The call's sequence number.
-- column: ranks INTEGER[] One side.
WITH mismatches AS MATERIALIZED (FROM _earliest_mismatches),

absences AS (
    SELECT DISTINCT ON (run, group_id)
        run, group_id, seq, _sorted_set(flatten(list(ranks))) AS absent_ranks, any_value(waiting_ranks) AS waiting_ranks
    FROM _wait_causes
    ANTI JOIN mismatches USING (run, group_id)
    WHERE verdict = 'missing_rank' AND seq IS NOT NULL AND NOT starts_with(node, 'p2p')
    GROUP BY run, group_id, seq
    ORDER BY run, group_id, seq
)

SELECT run, group_id, seq, ranks
FROM mismatches
WHERE op NOT IN ('send', 'recv') AND batch_position = 0
QUALIFY count(*) OVER (PARTITION BY run, group_id) = 2
UNION ALL
SELECT run, group_id, seq, unnest([absent_ranks, waiting_ranks]) FROM absences;
