-- summary: In words, how the farthest waiter waits for each dead end, if that is through others.
-- scope: run
-- grain: run, dead_end
WITH RECURSIVE nodes AS (FROM _wait_nodes),

calls AS (FROM _waited_calls),

upstream AS (
    SELECT run, dead_end, arg_min(node, (-hops, rank)) FILTER (rank IS NOT NULL) AS farthest
    FROM nodes
    GROUP BY ALL
),

-- From the farthest waiter to the cause, and once round a cycle.
walk AS (
    SELECT run, dead_end, farthest AS node, []::VARCHAR[] AS seen, '' AS text FROM upstream
    UNION ALL
    SELECT
        w.run, w.dead_end, n.next_node, list_append(w.seen, w.node),
        w.text || CASE
            WHEN n.rank IS NOT NULL THEN if(w.text = '', w.node, ' for ' || w.node || ', which')
            WHEN starts_with(w.seen[-1], 'rank') THEN ' waits in ' || c.call
            ELSE ''
        END
    FROM walk AS w
    INNER JOIN nodes AS n USING (run, dead_end, node)
    LEFT JOIN calls AS c ON n.run = c.run AND n.node = c.node
    WHERE
        n.next_node IS NOT NULL AND len(w.seen) < 60
        AND (n.rank IS NULL OR NOT list_contains(w.seen, w.node))
)

SELECT
    run, dead_end,
    regexp_replace(
        arg_max(text || if(starts_with(node, 'rank'), ' for ' || node, ''), len(seen)),
        ', which$', ''
    ) AS chain
FROM walk
GROUP BY ALL
HAVING max(len(seen)) > 2;
