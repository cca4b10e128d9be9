-- summary: What each dead end of the wait-for graph means, and who is behind it.
-- scope: run
-- requires: dump or log
-- stored: yes
-- grain: run, dead_end, verdict
-- column: run VARCHAR Run name.
-- column: dead_end INTEGER As in `_wait_ends`.
-- column: verdict VARCHAR As in `hang_verdicts`.
-- column: ranks INTEGER[] The ranks concerned.
-- column: breakers INTEGER[] Those of them that left the order of earlier calls.
-- column: node VARCHAR The call to name.
-- column: call VARCHAR The call in words.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: process_group VARCHAR The group's name.
-- column: seq BIGINT Sequence number.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: stack_id VARCHAR The row in `dump_stacks`.
-- column: created_at_ns BIGINT When the host enqueued it.
-- column: waiting_ranks INTEGER[] The ranks that wait.
-- column: upstream_ranks INTEGER[] Every rank whose waiting ends here.
-- column: chain VARCHAR As in `hang_verdicts`.
WITH nodes AS (FROM _wait_nodes),

calls AS (FROM _waited_calls),

ends AS (
    SELECT
        n.run, n.dead_end,
        CASE
            WHEN bool_or(n.rank IS NOT NULL) OVER whole IS NOT true THEN 'all_arrived'
            WHEN n.is_cycle THEN 'circular_wait'
            WHEN p.is_seen IS NOT true THEN 'missing_dump'
            WHEN b.is_inside_call THEN 'stuck_in_call'
            WHEN b.rank IS NOT NULL THEN 'stalled_device'
            ELSE 'missing_rank'
        END AS verdict,
        if(n.rank IS NULL, c.ranks, [n.rank]) AS ranks,
        n.rank IS NOT NULL OR verdict = 'all_arrived' AS counts,
        if(o.rank IS NOT NULL AND NOT bool_or(o.is_shared) OVER whole, n.rank, NULL) AS breaker
    FROM nodes AS n
    LEFT JOIN _parties AS p USING (run, rank)
    LEFT JOIN _blocks AS b USING (run, rank)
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
    LEFT JOIN (SELECT DISTINCT run, group_id, seq FROM _late_entries) AS late USING (run, group_id, seq)
    LEFT JOIN _blocks AS own
        ON n.run = own.run AND n.node = own.call_node AND n.next_node = own.rank_node
    ORDER BY
        n.run, n.dead_end, n.hops, late.run IS NULL, own.rank IS NULL, list_has_any(c.ranks, breakers),
        starts_with(n.node, 'p2p'), relays.node IS NULL,
        c.seq > min(c.seq) OVER (PARTITION BY n.run, n.dead_end, n.hops, c.group_id, starts_with(n.node, 'p2p')),
        len(c.ranks) DESC, c.created_at_ns, n.node
),

upstream AS (SELECT run, dead_end, _sorted_set(list(rank)) AS ranks FROM nodes GROUP BY ALL)

SELECT
    causes.*,
    named.* EXCLUDE (run, dead_end),
    upstream.ranks AS upstream_ranks,
    chains.chain
FROM causes
INNER JOIN upstream USING (run, dead_end)
LEFT JOIN named USING (run, dead_end)
LEFT JOIN _wait_chains AS chains USING (run, dead_end);
