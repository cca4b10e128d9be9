-- summary: Ranks in a cycle whose blocking call is not what followed the same calls before.
-- scope: run
-- grain: run, rank
WITH in_cycle AS (
    SELECT run, rank, record_id
    FROM _dump_blocks AS b
    SEMI JOIN _wait_ends AS w ON b.run = w.run AND b.rank_node = w.node AND is_cycle AND hops = 0
),

-- Each call becomes a word of fixed width, so that history can be searched as text.
histories AS (
    SELECT
        run, rank,
        string_agg('<' || md5(concat(group_id, ' ', op, ' ', peer_place))[:7], '' ORDER BY c.record_id)
            AS calls,
        max(c.record_id) - min(c.record_id) + 1 = count(*) AS is_unbroken,
        min(c.record_id) = 0 OR contains(calls[9:], left(calls, 8 * least(count(*) // 3, 32)))
            AS spans_a_step
    FROM _dump_calls AS c
    INNER JOIN in_cycle AS b USING (run, rank)
    WHERE c.record_id <= b.record_id
    GROUP BY run, rank
),

-- In a first step, or a buffer shorter than a step, the end of any loop looks like a departure.
experienced AS (
    SELECT *
    FROM histories
    QUALIFY bool_and(is_unbroken AND spans_a_step AND contains(calls[:-9], right(calls, 8)))
        OVER (PARTITION BY run)
)

SELECT DISTINCT run, rank
FROM experienced, unnest([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256]) AS contexts(length)
WHERE
    len(calls) >= 8 * (length + 2)
    AND contains(calls[:-17], right(calls[:-9], 8 * length))
    AND NOT contains(calls[:-9], right(calls, 8 * (length + 1)));
