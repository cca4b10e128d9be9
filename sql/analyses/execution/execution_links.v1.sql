-- summary: Each node of an execution trace that was found in its profiler trace.
-- scope: rank
-- requires: execution
-- stored: yes
-- grain: run, execution_id, node_id
-- caveat: A method is accepted when both files are of one process, 98% of its pairs have equal
--   names, and it links half of the smaller file. Only pairs with equal names are kept.
-- empty: No execution trace was linked. `execution_coverage` says why.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The profiler trace.
-- column: execution_id VARCHAR The execution trace: `trace_id` in `execution_nodes`.
-- column: node_id BIGINT The node.
-- column: event_id BIGINT Its row in `events` and `host_events`.
-- column: method VARCHAR `record_function_id`, `external_id` or `thread_order`.
SELECT run, rank, trace_id, execution_id, node_id, min(event_id) AS event_id, method
FROM _link_candidates
INNER JOIN _link_choices USING (run, rank, execution_id, trace_id, preference)
WHERE do_names_agree
GROUP BY ALL
ORDER BY run, rank, execution_id, node_id;
