-- summary: Side threads that the critical path passes through, or whose GPU work it does.
-- scope: run
-- requires: rows of _side_threads
-- stored: yes
-- grain: run, trace_id, thread
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: thread BIGINT As in `_host_threads`.
WITH nodes AS (
    SELECT run, rank, trace_id, thread, node FROM _side_points
    UNION ALL
    SELECT run, rank, trace_id, thread, unnest([_node(event_id, 'start'), _node(event_id, 'end')])
    FROM (SELECT trace_id, event_id, launch_thread AS thread FROM _activities)
    INNER JOIN _side_threads USING (trace_id, thread)
)

SELECT DISTINCT n.run, n.rank, trace_id, thread
FROM nodes AS n
INNER JOIN (SELECT trace_id, node_base FROM _aligned_traces) USING (trace_id)
SEMI JOIN _path_edges AS p ON n.run = p.run AND node_base + n.node = p.node;
