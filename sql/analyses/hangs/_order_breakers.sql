-- summary: Ranks in a cycle whose blocking call is not what followed the same calls before.
-- scope: run
-- requires: rows of _wait_ends WHERE is_cycle
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: is_shared BOOLEAN Whether a rank outside the cycle, or most of those in it, left the order in the same
--   way. The program may mean them all to be there, as at the end of an epoch.
WITH placed AS MATERIALIZED (
    SELECT b.run, rank, record_id, call_node, dead_end, count(*) OVER (PARTITION BY b.run, dead_end) AS cycle_size
    FROM _dump_blocks AS b
    LEFT JOIN (FROM _wait_ends WHERE is_cycle AND hops = 0) AS w ON b.run = w.run AND b.rank_node = w.node
),

-- Of the others in the same call, one is enough as a witness.
examined AS MATERIALIZED (
    FROM placed
    WINDOW one_call AS (PARTITION BY run, call_node)
    QUALIFY dead_end IS NOT NULL OR (count(dead_end) OVER one_call > 0 AND rank = min(rank) FILTER (dead_end IS NULL) OVER one_call)
),

-- Each call becomes a word of fixed width, so that history can be searched as text.
histories AS (
    SELECT
        run, rank, any_value(dead_end) IS NULL AS is_witness,
        arg_max(hash(op, stack_id), c.record_id) FILTER (c.record_id < b.record_id) AS came_from,
        string_agg('<' || md5(concat(group_id, ' ', op, ' ', peer_place))[:7], '' ORDER BY c.record_id)
            AS calls,
        max(c.record_id) - min(c.record_id) + 1 = count(*) AS is_unbroken,
        min(c.record_id) = 0 OR contains(calls[9:], left(calls, 8 * least(count(*) // 3, 32)))
            AS spans_a_step
    FROM _dump_calls AS c
    INNER JOIN examined AS b USING (run, rank)
    WHERE c.record_id <= b.record_id
    GROUP BY run, rank
),

-- In a first step, or a buffer shorter than a step, the end of any loop looks like a departure.
experienced AS (
    SELECT *
    FROM histories
    QUALIFY bool_and(is_unbroken AND spans_a_step AND contains(calls[:-9], right(calls, 8))) FILTER (NOT is_witness)
        OVER (PARTITION BY run)
),

breakers AS (
    SELECT DISTINCT run, rank, came_from
    FROM experienced, unnest([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256]) AS contexts(length)
    WHERE
        len(calls) >= 8 * (length + 2)
        AND contains(calls[:-17], right(calls[:-9], 8 * length))
        AND NOT contains(calls[:-9], right(calls, 8 * (length + 1)))
)

SELECT run, rank, count(*) OVER one_call > count(dead_end) OVER one_call OR 2 * count(*) OVER one_call > cycle_size AS is_shared
FROM examined
INNER JOIN breakers USING (run, rank)
WINDOW one_call AS (PARTITION BY run, call_node, came_from)
QUALIFY dead_end IS NOT NULL;
