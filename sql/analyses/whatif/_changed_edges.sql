-- summary: The dependency graph with the weights that a what-if gives it.
-- scope: run
-- stored: yes
-- param: scale_comm DOUBLE = 1 Factor for every transfer; `--scale-comm` sets it.
-- param: fix_ranks INTEGER[] Ranks to make no slower than their peers; `--fix-rank` sets it.
-- param: balance BOOLEAN = false Give every rank the mean work and median transfers.
-- param: even_stages BOOLEAN = false Give every role the same work; `--even-stages` sets it.
-- param: even_batches BOOLEAN = false Spread each step's work evenly over peers and micro-batches;
--   `--even-batches` sets it.
-- param: no_stalls BOOLEAN = false Take out unusual pauses; `--no-stalls` sets it.
-- grain: run, from_node, to_node, kind
-- column: run VARCHAR Run name.
-- column: kind VARCHAR As in `_edges`.
-- column: from_node BIGINT The earlier node.
-- column: to_node BIGINT The later node.
-- column: from_ns BIGINT The earlier node's time.
-- column: to_ns BIGINT The later node's time.
-- column: lane BIGINT The thread or stream that it is a link of.
-- column: position BIGINT Place in the order.
-- column: weight_ns BIGINT The least time between the two.
WITH asked AS (
    SELECT
        run, 0 AS scenario, getvariable('fix_ranks')::INTEGER[] AS fix_ranks,
        coalesce(getvariable('even_stages'), false) AS even_stages,
        coalesce(getvariable('even_batches'), false) AS even_batches,
        coalesce(getvariable('no_stalls'), false) AS no_stalls,
        coalesce(getvariable('balance'), false) AS balance
    FROM runs
),

scaled AS (
    SELECT t.run, node_base + node AS to_node, sum(work_ns * (factor - 1)) AS scaled_ns
    FROM (
        SELECT trace_id, node, work_ns, factor FROM _scaled_pieces
        UNION ALL
        SELECT trace_id, _node(event_id, 'end'), end_ns - start_ns, factor
        FROM _activities
        INNER JOIN _scale_rules USING (trace_id, event_id)
        WHERE kind <> 'comm'
    )
    INNER JOIN _aligned_traces AS t USING (trace_id)
    GROUP BY ALL
),

transfers AS (
    SELECT
        t.run, node_base + _node(event_id, 'end') AS to_node,
        c.end_ns - greatest(c.start_ns, a.released_ns + t.offset_ns, late.start_ns) AS transfer_ns,
        if(
            coalesce(getvariable('balance'), false) AND a.members_seen = a.group_size,
            median(transfer_ns) OVER (
                PARTITION BY t.run, if(c.op = 'recv', 'send', c.op), c.size_bytes, a.group_size
            ),
            transfer_ns
        ) * coalesce(getvariable('scale_comm'), 1) * coalesce(s.factor, 1) AS new_ns
    FROM _comm_events AS c
    INNER JOIN _aligned_traces AS t USING (trace_id)
    LEFT JOIN _arrivals AS a USING (trace_id, event_id)
    LEFT JOIN _late_waits AS late USING (trace_id, event_id)
    LEFT JOIN _scale_rules AS s USING (trace_id, event_id)
    WHERE c.place = 1
)

SELECT
    e.run, e.kind, e.from_node, e.to_node, e.from_ns, e.to_ns, e.lane, e.position,
    e.weight_ns - e.work_ns + _whole_ns(_evened(e.work_ns, evened_ns, is_gap) * CASE
        WHEN e.work_ns = 0 THEN 1
        ELSE coalesce(t.new_ns, e.work_ns + s.scaled_ns, e.work_ns) / e.work_ns
    END) AS weight_ns
FROM _edges AS e
LEFT JOIN _evened_work('asked') USING (run, to_node)
LEFT JOIN scaled AS s USING (run, to_node)
LEFT JOIN transfers AS t USING (run, to_node);
