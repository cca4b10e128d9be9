-- summary: The nodes of each linked graph: host nodes, each followed by its GPU work.
-- scope: rank
-- requires: execution
-- stored: yes
-- grain: run, execution_id, id
-- caveat: A trace that was never closed is given its root, which also adopts nodes whose parent
--   is missing.
-- empty: No execution trace was linked. `execution_coverage` says why.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: execution_id VARCHAR The execution trace.
-- column: id BIGINT The node's id in linked JSON and `.et` files, from 0.
-- column: parent_id BIGINT The `id` of its parent or launcher; the root's own.
-- column: name VARCHAR Operator or kernel.
-- column: is_gpu BOOLEAN Whether it is GPU work.
-- column: start_ns BIGINT Start; NULL for a node that was not linked.
-- column: duration_ns BIGINT Duration.
-- column: self_ns BIGINT Duration that no linked child covers.
-- column: node_id BIGINT The row in `execution_nodes`; for GPU work, its launcher's.
-- column: trace_id VARCHAR The profiler trace.
-- column: event_id BIGINT The row in `events`.
-- check: self_ns BETWEEN 0 AND duration_ns
WITH pairs AS (SELECT run, rank, execution_id, trace_id FROM _link_choices WHERE method IS NOT NULL),

recorded AS (
    SELECT DISTINCT ON (n.trace_id, node_id) n.trace_id AS execution_id, node_id, parent_id, name
    FROM execution_nodes AS n
    SEMI JOIN pairs ON n.trace_id = pairs.execution_id
),

hosts AS (
    SELECT * FROM recorded
    UNION ALL
    SELECT execution_id, -1, -1, '[pytorch|profiler|execution_trace|process]'
    FROM pairs
    ANTI JOIN (FROM recorded WHERE ends_with(name, '|process]')) USING (execution_id)
),

-- Gloo's recorded parent is whatever its caller was doing when the worker began, not the request.
requests AS (
    SELECT own.execution_id, own.node_id, request.node_id AS request_id
    FROM execution_links_v1 AS own
    INNER JOIN (FROM _activities WHERE is_on_host) AS a USING (trace_id, event_id)
    INNER JOIN execution_links_v1 AS request ON own.execution_id = request.execution_id AND a.launch_id = request.event_id
),

timed AS (
    SELECT
        pairs.*, h.node_id, coalesce(request_id, h.parent_id) AS parent_node_id, h.name, false AS is_gpu, l.event_id,
        t.thread, t.start_ns, t.end_ns
    FROM hosts AS h
    INNER JOIN pairs USING (execution_id)
    LEFT JOIN execution_links_v1 AS l USING (execution_id, node_id)
    LEFT JOIN requests USING (execution_id, node_id)
    LEFT JOIN _host_tree AS t ON l.trace_id = t.trace_id AND l.event_id = t.event_id
),

children AS (
    SELECT
        c.execution_id, c.parent_node_id AS node_id, c.event_id,
        greatest(c.start_ns, p.start_ns) AS start_ns, least(c.end_ns, p.end_ns) AS end_ns
    FROM timed AS c
    INNER JOIN timed AS p
        ON c.execution_id = p.execution_id AND c.parent_node_id = p.node_id AND c.thread = p.thread
    WHERE c.node_id <> p.node_id
),

covered AS (
    SELECT execution_id, node_id, sum(covered_ns)::BIGINT AS covered_ns
    FROM _with_reach('children', (execution_id, node_id))
    GROUP BY ALL
),

numbered AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY execution_id ORDER BY node_id, is_gpu, start_ns, event_id) - 1
            AS id
    FROM (
        SELECT * FROM timed LEFT JOIN covered USING (execution_id, node_id)
        UNION ALL BY NAME
        SELECT
            g.run, g.rank, execution_id, trace_id, node_id, node_id AS parent_node_id, g.name,
            true AS is_gpu, event_id, start_ns, end_ns
        FROM execution_gpu_links_v1 AS g
        INNER JOIN _gpu_work USING (trace_id, event_id)
    )
)

SELECT
    n.run, n.rank, n.execution_id, n.id,
    if(parent.id < n.id, parent.id, 0) AS parent_id,
    coalesce(n.name, '') AS name,
    n.is_gpu, n.start_ns,
    n.end_ns - n.start_ns AS duration_ns,
    n.end_ns - n.start_ns - coalesce(n.covered_ns, 0) AS self_ns,
    nullif(n.node_id, -1) AS node_id,
    n.trace_id, n.event_id
FROM numbered AS n
LEFT JOIN (FROM numbered WHERE NOT is_gpu) AS parent
    ON n.execution_id = parent.execution_id AND n.parent_node_id = parent.node_id
ORDER BY n.run, n.rank, n.execution_id, n.id;
