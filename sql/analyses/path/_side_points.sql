-- summary: The nodes on side threads.
-- scope: rank
-- requires: rows of _side_threads
SELECT run, rank, trace_id, thread, node, position FROM _host_points SEMI JOIN _side_threads USING (trace_id, thread);
