-- summary: When each step would end. The graph is first reduced, exactly: a thread keeps only the
--   nodes at which something can hold it up, and a stream only those for which something waits.
-- scope: run
-- solver: replay
-- grain: run, node
-- column: run VARCHAR Run name.
-- column: node BIGINT The end of a job step.
-- column: at_ns BIGINT Its predicted time.
WITH crossings AS (
    SELECT from_node, to_node, from_ns, weight_ns FROM _changed_edges WHERE lane IS NULL
    UNION ALL
    SELECT from_node, to_node, from_ns, 0 FROM _finish_edges
),

chains AS NOT MATERIALIZED (FROM _changed_edges WHERE lane IS NOT NULL),

-- `clock_ns` is the time that a lane would need to get here if nothing held it up.
nodes AS (
    SELECT
        lane, position, node, at_ns,
        node % 16 > _node(0, 'end') AS is_host,
        sum(weight_ns) OVER in_lane::BIGINT AS clock_ns,
        row_number() OVER in_lane = 1 AS is_first
    FROM (
        SELECT lane, position, to_node AS node, to_ns AS at_ns, weight_ns FROM chains
        UNION ALL
        SELECT lane, 0, arg_min(from_node, position), arg_min(from_ns, position), 0
        FROM chains
        GROUP BY lane
    )
    WINDOW in_lane AS (PARTITION BY lane ORDER BY position ROWS UNBOUNDED PRECEDING)
),

marked AS (
    SELECT
        *,
        is_first OR if(
            is_host,
            node IN (SELECT to_node FROM crossings),
            node IN (SELECT from_node FROM crossings)
        ) AS is_kept,
        if(is_host, position, -position) AS outward
    FROM nodes
),

-- The kept node that stands for each: the last one before on a thread, the next on a stream.
proxies AS (
    SELECT
        node, is_host,
        last_value(if(is_kept, node, NULL) IGNORE NULLS) OVER nearest AS proxy,
        last_value(if(is_kept, at_ns, NULL) IGNORE NULLS) OVER nearest AS proxy_ns,
        clock_ns - last_value(if(is_kept, clock_ns, NULL) IGNORE NULLS) OVER nearest AS beyond_ns
    FROM marked
    WINDOW nearest AS (PARTITION BY lane ORDER BY outward ROWS UNBOUNDED PRECEDING)
),

reduced AS (
    SELECT
        coalesce(source.proxy, c.from_node) AS from_node,
        if(target.node IS NULL, c.to_node, target.proxy) AS to_node,
        coalesce(source.proxy_ns, c.from_ns) AS from_ns,
        c.weight_ns + coalesce(source.beyond_ns, 0) - coalesce(target.beyond_ns, 0) AS weight_ns
    FROM crossings AS c
    LEFT JOIN proxies AS source ON c.from_node = source.node
    LEFT JOIN proxies AS target ON c.to_node = target.node
    UNION ALL
    SELECT
        node, lead(node) OVER in_lane, at_ns, lead(clock_ns) OVER in_lane - clock_ns
    FROM marked
    WHERE is_kept
    WINDOW in_lane AS (PARTITION BY lane ORDER BY position)
)

SELECT
    from_node, to_node, min(from_ns) AS from_ns, max(weight_ns) AS weight_ns,
    to_node IN (SELECT node FROM _job_steps) AS is_wanted
FROM reduced
WHERE to_node IS NOT NULL
GROUP BY from_node, to_node;
