-- summary: What each dead end of the wait-for graph means, and who is behind it.
-- scope: run
-- stored: yes
-- grain: run, dead_end, verdict
WITH RECURSIVE nodes AS (
    SELECT
        *,
        if(starts_with(node, 'rank '), try_cast(node[6:] AS INTEGER), NULL) AS rank
    FROM _wait_ends
),

calls AS (
    SELECT
        run, call_node AS node,
        arg_min(call, rank) AS call,
        arg_min(group_id, rank) AS group_id,
        arg_min(process_group, rank) AS process_group,
        arg_min(seq, rank) AS seq,
        arg_min(op, rank) AS op,
        mode(stack_id ORDER BY rank) AS stack_id,
        min(created_at_ns) AS created_at_ns,
        _sorted_set(list(rank)) AS ranks
    FROM _dump_blocks
    GROUP BY run, call_node
),

ends AS (
    SELECT
        n.run, n.dead_end,
        CASE
            WHEN bool_or(n.rank IS NOT NULL) OVER whole IS NOT true THEN 'all_arrived'
            WHEN n.is_cycle THEN 'circular_wait'
            WHEN d.status IS DISTINCT FROM 'present' THEN 'missing_dump'
            WHEN b.rank IS NOT NULL THEN 'stalled_device'
            ELSE 'missing_rank'
        END AS verdict,
        if(n.rank IS NULL, c.ranks, [n.rank]) AS ranks,
        n.rank IS NOT NULL OR verdict = 'all_arrived' AS counts,
        if(o.rank IS NOT NULL, n.rank, NULL) AS breaker
    FROM nodes AS n
    LEFT JOIN dumps_v1 AS d USING (run, rank)
    LEFT JOIN _dump_blocks AS b USING (run, rank)
    LEFT JOIN _order_breakers AS o USING (run, rank)
    LEFT JOIN calls AS c USING (run, node)
    WHERE hops = 0
    WINDOW whole AS (PARTITION BY n.run, n.dead_end)
),

causes AS (
    SELECT
        run, dead_end, verdict,
        _sorted_set(flatten(list(ranks))) AS ranks,
        _sorted_set(list(breaker)) AS breakers
    FROM ends
    WHERE counts
    GROUP BY ALL
),

relays AS (
    SELECT DISTINCT n.run, n.dead_end, n.next_node AS node
    FROM nodes AS n
    SEMI JOIN nodes AS behind
        ON n.run = behind.run AND n.dead_end = behind.dead_end AND n.node = behind.next_node
),

-- The call to name: the nearest to the cause, and best one whose waiters hold up others in turn.
named AS (
    SELECT DISTINCT ON (n.run, n.dead_end)
        n.run, n.dead_end, n.node, c.call, c.group_id, c.process_group, c.seq, c.op, c.stack_id,
        c.created_at_ns,
        c.ranks AS waiting_ranks
    FROM nodes AS n
    INNER JOIN calls AS c USING (run, node)
    INNER JOIN causes USING (run, dead_end)
    LEFT JOIN relays USING (run, dead_end, node)
    LEFT JOIN _dump_blocks AS own
        ON n.run = own.run AND n.node = own.call_node AND n.next_node = own.rank_node
    ORDER BY
        n.run, n.dead_end, n.hops, own.rank IS NULL, list_has_any(c.ranks, breakers),
        starts_with(n.node, 'p2p'), relays.node IS NULL, len(c.ranks) DESC, c.created_at_ns, n.node
),

upstream AS (
    SELECT
        run, dead_end,
        _sorted_set(list(rank)) AS ranks,
        arg_min(node, (-hops, rank)) FILTER (rank IS NOT NULL) AS farthest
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
),

chains AS (
    SELECT
        run, dead_end,
        regexp_replace(
            arg_max(text || if(starts_with(node, 'rank'), ' for ' || node, ''), len(seen)),
            ', which$', ''
        ) AS chain
    FROM walk
    GROUP BY ALL
    HAVING max(len(seen)) > 2
)

SELECT
    causes.*,
    named.* EXCLUDE (run, dead_end),
    upstream.ranks AS upstream_ranks,
    chains.chain
FROM causes
INNER JOIN upstream USING (run, dead_end)
LEFT JOIN named USING (run, dead_end)
LEFT JOIN chains USING (run, dead_end);
