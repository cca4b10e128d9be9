-- summary: What every replay shares: the solver's input, and the steps that its answer makes.

-- Each scenario's graph, reduced exactly: a thread keeps only the nodes at which something can hold
-- it up, and a stream only those for which something waits.
CREATE MACRO _reduced(changed_edges) AS TABLE
WITH crossings AS (
    SELECT scenario, from_node, to_node, from_ns, weight_ns FROM query_table(changed_edges) WHERE lane IS NULL
    UNION ALL
    SELECT scenario, from_node, to_node, from_ns, 0
    FROM _finish_edges, (SELECT DISTINCT scenario FROM query_table(changed_edges))
),

chains AS NOT MATERIALIZED (
    SELECT e.* REPLACE (if(idle_ns IS NULL, weight_ns, greatest(weight_ns - idle_ns, 0) - lead_ns) AS weight_ns)
    FROM query_table(changed_edges) AS e
    LEFT JOIN _side_idling USING (to_node)
    WHERE lane IS NOT NULL
),

-- `clock_ns` is the time that a lane would need to get here if nothing held it up.
nodes AS (
    SELECT
        scenario, lane, position, node, at_ns,
        node % 16 > _node(0, 'end') AS is_host,
        sum(weight_ns) OVER in_lane::BIGINT AS clock_ns,
        row_number() OVER in_lane = 1 AS is_first
    FROM (
        SELECT scenario, lane, position, to_node AS node, to_ns AS at_ns, weight_ns FROM chains
        UNION ALL
        SELECT scenario, lane, 0, arg_min(from_node, position), arg_min(from_ns, position), 0
        FROM chains
        GROUP BY scenario, lane
    )
    WINDOW in_lane AS (PARTITION BY scenario, lane ORDER BY position ROWS UNBOUNDED PRECEDING)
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
        scenario, node, is_host,
        last_value(if(is_kept, node, NULL) IGNORE NULLS) OVER nearest AS proxy,
        last_value(if(is_kept, at_ns, NULL) IGNORE NULLS) OVER nearest AS proxy_ns,
        clock_ns - last_value(if(is_kept, clock_ns, NULL) IGNORE NULLS) OVER nearest AS beyond_ns
    FROM marked
    WINDOW nearest AS (PARTITION BY scenario, lane ORDER BY outward ROWS UNBOUNDED PRECEDING)
),

reduced AS (
    SELECT
        c.scenario,
        coalesce(source.proxy, c.from_node) AS from_node,
        if(target.node IS NULL, c.to_node, target.proxy) AS to_node,
        coalesce(source.proxy_ns, c.from_ns) AS from_ns,
        c.weight_ns + coalesce(source.beyond_ns, 0) - coalesce(target.beyond_ns, 0) AS weight_ns
    FROM crossings AS c
    LEFT JOIN proxies AS source ON c.scenario = source.scenario AND c.from_node = source.node
    LEFT JOIN proxies AS target ON c.scenario = target.scenario AND c.to_node = target.node
    UNION ALL
    SELECT
        scenario, node, lead(node) OVER in_lane, at_ns, lead(clock_ns) OVER in_lane - clock_ns
    FROM marked
    WHERE is_kept
    WINDOW in_lane AS (PARTITION BY scenario, lane ORDER BY position)
)

SELECT
    scenario, from_node, to_node, min(from_ns) AS from_ns, max(weight_ns) AS weight_ns,
    to_node IN (SELECT node FROM _job_steps) AS is_wanted
FROM reduced
WHERE to_node IS NOT NULL
GROUP BY scenario, from_node, to_node;

-- A step starts as long after the end of the last as it did when measured.
CREATE MACRO _replayed_steps(replay) AS TABLE
SELECT
    run, scenario, capture, step, is_typical, phase,
    end_ns - start_ns AS measured_ns,
    greatest(at_ns - coalesce(max(at_ns) OVER earlier + start_ns - max(end_ns) OVER earlier, start_ns), 0)
        AS predicted_ns
FROM _job_steps
INNER JOIN query_table(replay) USING (run, node)
WINDOW earlier AS (
    PARTITION BY run, scenario, capture ORDER BY step ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
);
