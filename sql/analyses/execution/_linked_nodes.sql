-- summary: All that the linked JSON and `.et` files say of each node, but for its bulky text.
-- scope: rank
-- requires: execution
-- stored: yes
-- grain: run, execution_id, id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: execution_id VARCHAR The execution trace.
-- column: id BIGINT Id in the linked graph.
-- column: parent_id BIGINT The enclosing node.
-- column: name VARCHAR Name as recorded.
-- column: is_gpu BOOLEAN Whether it is GPU work.
-- column: start_ns BIGINT Start.
-- column: duration_ns BIGINT End minus start.
-- column: self_ns BIGINT Duration that no child covers.
-- column: node_id BIGINT The node of the execution trace.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: work_ns BIGINT Time that it takes by itself, without waiting.
-- column: category VARCHAR As in `events`.
-- column: stream BIGINT Stream.
-- column: rf_id BIGINT As in `execution_nodes`.
-- column: fw_parent BIGINT As in `execution_nodes`.
-- column: seq_id BIGINT As in `execution_nodes`.
-- column: scope BIGINT As in `execution_nodes`.
-- column: tid BIGINT Thread.
-- column: fw_tid BIGINT As in `execution_nodes`.
-- column: data_deps BIGINT[] Nodes whose results it needs.
-- column: sync_deps BIGINT[] Nodes that it waits for.
-- column: inter_thread_dep BIGINT The node on another thread that it follows.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: process_group VARCHAR The group's name.
-- column: comm_src INTEGER Sending rank.
-- column: comm_dst INTEGER Receiving rank.
-- column: comm_tag BIGINT Pairs a send with its receive.
-- column: size_bytes BIGINT The whole buffer.
WITH waits AS (
    SELECT
        execution_id, to_id AS id,
        list(DISTINCT from_id ORDER BY from_id) FILTER (kind <> 'control') AS data_deps,
        list(from_id ORDER BY from_id) FILTER (kind = 'host_wait') AS sync_deps,
        max(from_id) FILTER (kind = 'hand_off') AS inter_thread_dep
    FROM execution_dependencies_v1
    GROUP BY ALL
),

-- A simulator works out the waiting for itself, so it must not be replayed as work.
blocked AS (
    SELECT trace_id, coalesce(c.op_id, c.annotation_id, p.event_id) AS event_id,
        sum(end_ns - start_ns)::BIGINT AS blocked_ns
    FROM _host_pieces AS p
    INNER JOIN _host_context AS c USING (trace_id, event_id)
    WHERE is_waiting
    GROUP BY ALL
),

input_sizes AS (
    SELECT execution_id, node_id, sum(size_bytes)::BIGINT AS input_bytes
    FROM execution_tensors_v1
    WHERE NOT is_output
    GROUP BY ALL
),

-- Tags count the messages between two ranks, so that both ends agree without being recorded. Only those with
-- the same tag of gloo's keep their order.
comm AS (
    SELECT
        execution_id, id, op, process_group, size_bytes,
        CASE op WHEN 'send' THEN if(peer IS NULL, NULL, c.rank) WHEN 'recv' THEN peer END AS comm_src,
        CASE op WHEN 'send' THEN peer WHEN 'recv' THEN c.rank END AS comm_dst,
        row_number() OVER (PARTITION BY execution_id, op, peer ORDER BY nth, tag) - 1 AS comm_tag
    FROM (
        SELECT c.*, execution_id, id, row_number() OVER (PARTITION BY execution_id, op, peer, tag ORDER BY c.start_ns) AS nth
        FROM _comm_events AS c
        INNER JOIN execution_graph_v1 USING (trace_id, event_id)
        WHERE c.place = 1
    ) AS c
)

SELECT
    g.*,
    if(comm.op IS NULL, greatest(g.self_ns - coalesce(blocked_ns, 0), 0), g.duration_ns) AS work_ns,
    w.category, w.stream,
    coalesce(n.rf_id, 0) AS rf_id, coalesce(n.fw_parent, 0) AS fw_parent,
    coalesce(n.seq_id, -1) AS seq_id, coalesce(n.scope, 7) AS scope,
    coalesce(n.tid, 0) AS tid, coalesce(n.fw_tid, 0) AS fw_tid,
    data_deps, sync_deps, inter_thread_dep,
    comm.op, comm.process_group, comm_src, comm_dst, comm_tag,
    -- Chakra's size is what a rank puts in, also for an all_gather.
    coalesce(
        if(_is_comm_record(n.name) AND comm.op <> 'all_gather', comm.size_bytes, NULL),
        input_bytes, comm.size_bytes
    ) AS size_bytes
FROM execution_graph_v1 AS g
LEFT JOIN execution_nodes AS n ON g.execution_id = n.trace_id AND g.node_id = n.node_id
LEFT JOIN waits ON g.execution_id = waits.execution_id AND g.id = waits.id
LEFT JOIN comm ON g.execution_id = comm.execution_id AND g.id = comm.id
LEFT JOIN input_sizes AS i ON g.execution_id = i.execution_id AND g.node_id = i.node_id
LEFT JOIN blocked AS b ON g.trace_id = b.trace_id AND g.event_id = b.event_id
LEFT JOIN _gpu_work AS w ON g.trace_id = w.trace_id AND g.event_id = w.event_id
ORDER BY g.execution_id, g.id;
