-- summary: The dependency graph of each chosen step, cut off at the step's start.
-- scope: run
WITH windows AS (SELECT * FROM _job_steps WHERE _in_steps(step)),

edges AS (
    SELECT run, kind, from_node, to_node, from_ns, to_ns, weight_ns, is_inferred FROM _edges
    UNION ALL
    SELECT run, 'finish', from_node, to_node, from_ns, to_ns, 0, false FROM _finish_edges
),

inside AS (
    SELECT w.capture, w.step, w.start_ns, w.node AS end_node, e.*
    FROM edges AS e
    INNER JOIN windows AS w ON e.run = w.run AND e.to_ns > w.start_ns AND e.to_ns <= w.end_ns
    WHERE e.kind <> 'finish' OR e.to_node = w.node
),

-- Node 0 is the step's start. What began earlier, or follows nothing, hangs from it.
rooted AS (
    SELECT
        run, capture, step, start_ns, end_node, kind, is_inferred, to_node, to_ns,
        if(from_ns > start_ns, from_node, 0) AS from_node,
        weight_ns - greatest(start_ns - from_ns, 0) AS weight_ns
    FROM inside
    UNION ALL
    SELECT DISTINCT
        run, capture, step, start_ns, end_node, 'start', false, from_node, from_ns, 0,
        from_ns - start_ns
    FROM inside AS e
    ANTI JOIN inside AS earlier
        ON e.run = earlier.run AND e.end_node = earlier.end_node AND e.from_node = earlier.to_node
    WHERE from_ns > start_ns
)

SELECT
    r.*, t.rank, t.trace_id,
    if(t.rank IS NULL, NULL, _event_of(to_node)) AS event_id,
    coalesce(a.name, h.name) AS name
FROM rooted AS r
LEFT JOIN _aligned_traces AS t ON r.run = t.run AND r.to_node >> 40 = t.node_base >> 40
LEFT JOIN _activities AS a ON t.trace_id = a.trace_id AND _event_of(r.to_node) = a.event_id
LEFT JOIN _host_tree AS h ON t.trace_id = h.trace_id AND _event_of(r.to_node) = h.event_id;
