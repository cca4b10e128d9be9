-- summary: The time that side threads spend under no span, or on a lock. One that never holds a step up is taken to
--   wait for the main thread then, and so keeps up with a quicker one.
-- scope: run
-- requires: rows of _side_threads
-- stored: yes
-- grain: run, to_node
-- column: run VARCHAR Run name.
-- column: to_node BIGINT The node of the dependency graph that it leads to.
-- column: idle_ns BIGINT That time.
-- column: lead_ns BIGINT On the thread's first edge, how long after the trace's other threads it began.
WITH points AS MATERIALIZED (FROM _side_points ANTI JOIN _awaited_threads USING (trace_id, thread)),

idling AS (
    SELECT trace_id, node, sum(p.end_ns - p.start_ns)::BIGINT AS idle_ns
    FROM _host_pieces AS p
    SEMI JOIN points USING (trace_id, node)
    LEFT JOIN (SELECT trace_id, event_id, name FROM _host_tree) USING (trace_id, event_id)
    WHERE NOT is_waiting AND _may_idle(name)
    GROUP BY ALL
),

leads AS (
    SELECT trace_id, thread, 2 AS position, start_ns - min(start_ns) OVER (PARTITION BY trace_id) AS lead_ns FROM _host_threads
)

SELECT run, node_base + node AS to_node, coalesce(idle_ns, 0) AS idle_ns, coalesce(lead_ns, 0) AS lead_ns
FROM points
LEFT JOIN idling USING (trace_id, node)
LEFT JOIN leads USING (trace_id, thread, position)
INNER JOIN (SELECT trace_id, node_base FROM _aligned_traces) USING (trace_id);
