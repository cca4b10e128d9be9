-- summary: Each GPU event with the innermost linked node around its launch.
-- scope: rank
-- requires: execution
-- stored: yes
-- grain: run, execution_id, event_id
-- caveat: An event whose launch was not recorded stays unattached.
-- empty: No GPU work lies under a linked node. See `execution_coverage`.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The profiler trace.
-- column: execution_id VARCHAR The execution trace.
-- column: event_id BIGINT The row in `gpu_events`.
-- column: name VARCHAR The event's name.
-- column: node_id BIGINT The node that launched it.
-- column: node_name VARCHAR The node's name.
WITH launchers AS (
    SELECT
        trace_id, execution_id, launch_id,
        arg_min(node_id, distance) AS node_id,
        arg_min(name, distance) AS node_name
    FROM _launch_ancestry
    INNER JOIN execution_links_v1 USING (trace_id, event_id)
    INNER JOIN _host_tree USING (trace_id, event_id)
    GROUP BY ALL
)

SELECT run, rank, trace_id, execution_id, event_id, name, node_id, node_name
FROM _gpu_work
INNER JOIN launchers USING (trace_id, launch_id)
ORDER BY run, rank, execution_id, start_ns, event_id;
