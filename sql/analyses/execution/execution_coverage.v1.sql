-- summary: How each execution trace was linked and how fully, or why it was refused.
-- scope: rank
-- requires: execution
-- grain: run, execution_id
-- empty: There is no execution trace. Record one with `ExecutionTraceObserver` beside the profiler,
--   and ingest the two together.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: method VARCHAR As in `execution_links`; NULL when refused.
-- column: nodes BIGINT Its nodes, other than the process and its threads.
-- column: linked_nodes BIGINT Those that were linked.
-- column: linked_frac DOUBLE Their share.
-- column: gpu_events BIGINT GPU events in the profiler trace.
-- column: attached_gpu_events BIGINT Those under a linked node.
-- column: evidence VARCHAR What each method found.
-- column: path VARCHAR The execution trace's file.
-- column: execution_id VARCHAR The execution trace.
-- column: trace_id VARCHAR The profiler trace; NULL when refused.
-- check: linked_nodes <= nodes AND attached_gpu_events <= gpu_events
WITH linked AS (SELECT execution_id, count(*) AS n FROM execution_links_v1 GROUP BY ALL),

attached AS (SELECT execution_id, count(*) AS n FROM execution_gpu_links_v1 GROUP BY ALL),

work AS (SELECT trace_id, count(*) AS n FROM _gpu_work GROUP BY ALL)

SELECT
    c.run, c.rank, method, nodes,
    coalesce(linked.n, 0) AS linked_nodes,
    linked_nodes / nullif(nodes, 0) AS linked_frac,
    coalesce(work.n, 0) AS gpu_events,
    coalesce(attached.n, 0) AS attached_gpu_events,
    evidence, c.path, execution_id, trace_id
FROM _link_choices AS c
LEFT JOIN linked USING (execution_id)
LEFT JOIN attached USING (execution_id)
LEFT JOIN work USING (trace_id)
LEFT JOIN sources AS s USING (trace_id)
ORDER BY c.run, c.rank, s.start_ns, c.path;
