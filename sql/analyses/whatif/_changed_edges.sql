-- summary: The dependency graph with the weights that a what-if gives it.
-- scope: run
-- stored: yes
-- param: scale_comm DOUBLE = 1 Factor for every transfer; `--scale-comm` sets it.
-- param: fix_ranks INTEGER[] Ranks to make like the median rank; `--fix-rank` sets it.
-- param: balance BOOLEAN = false Give every rank the mean work and median transfers.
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
WITH evened AS (
    SELECT
        run, rank, kind, label,
        CASE
            WHEN coalesce(getvariable('balance'), false) THEN mean_ns
            WHEN list_contains(getvariable('fix_ranks')::INTEGER[], rank) THEN peers_ns
        END / nullif(per_step_ns, 0) AS factor
    FROM _work_by_rank
    WHERE factor IS NOT NULL
),

changes AS (
    SELECT trace_id, node, work_ns, factor - 1 AS evened_by, 0 AS scaled_by
    FROM _work
    INNER JOIN evened USING (run, rank, kind, label)
    UNION ALL
    SELECT trace_id, node, end_ns - start_ns, 0, factor - 1
    FROM _host_pieces
    INNER JOIN _scale_rules USING (trace_id, event_id)
    WHERE NOT is_waiting
    UNION ALL
    SELECT trace_id, _node(event_id, 'end'), end_ns - start_ns, 0, factor - 1
    FROM _activities
    INNER JOIN _scale_rules USING (trace_id, event_id)
    WHERE kind <> 'comm'
),

work_changes AS (
    SELECT
        t.run, node_base + node AS to_node,
        sum(work_ns * evened_by) AS evened_ns,
        sum(work_ns * scaled_by) AS scaled_ns
    FROM changes
    INNER JOIN _aligned_traces AS t USING (trace_id)
    GROUP BY ALL
),

transfers AS (
    SELECT
        t.run, node_base + _node(event_id, 'end') AS to_node,
        coalesce(a.end_ns - a.released_ns, c.end_ns - c.start_ns) AS transfer_ns,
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
    LEFT JOIN _scale_rules AS s USING (trace_id, event_id)
)

SELECT
    e.run, e.kind, e.from_node, e.to_node, e.from_ns, e.to_ns, e.lane, e.position,
    e.weight_ns - e.work_ns + CASE
        WHEN e.work_ns = 0 THEN 0
        WHEN t.to_node IS NOT NULL THEN round(t.new_ns)::BIGINT
        WHEN w.to_node IS NOT NULL
            THEN round(greatest(e.work_ns + w.evened_ns, 0) * (1 + w.scaled_ns / e.work_ns))::BIGINT
        ELSE e.work_ns
    END AS weight_ns
FROM _edges AS e
LEFT JOIN work_changes AS w USING (run, to_node)
LEFT JOIN transfers AS t USING (run, to_node);
