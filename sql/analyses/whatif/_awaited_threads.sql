-- summary: Side threads that the critical path passes through, or whose GPU work it does.
-- scope: run
-- requires: rows of _side_threads
SELECT DISTINCT run, rank, trace_id, thread
FROM _side_points
SEMI JOIN (SELECT trace_id, unnest([node, _node(span_id, 'launch')]) AS node FROM _path_walk) USING (trace_id, node);
