-- summary: The dependency graph of a run, on the aligned clock. A node happens `weight_ns` after
--   the latest of its predecessors; that one's edge `is_binding`. The members of a collective,
--   or of a barrier, meet in one node, whose id is negative.
-- scope: run
-- requires: trace
-- stored: bulky
-- grain: run, from_node, to_node, kind
-- column: run VARCHAR Run name.
-- column: kind VARCHAR As in `_rank_edges`, or `arrival`, `transfer` or `barrier`.
-- column: from_node BIGINT The earlier node.
-- column: to_node BIGINT The later node.
-- column: from_ns BIGINT The earlier node's time.
-- column: to_ns BIGINT The later node's time.
-- column: work_ns BIGINT Time that it takes by itself, without waiting.
-- column: is_inferred BOOLEAN Whether it was inferred rather than recorded.
-- column: lane BIGINT The thread or stream that it is a link of.
-- column: position BIGINT Place in the order.
-- column: weight_ns BIGINT The least time between the two.
-- column: is_binding BOOLEAN Whether this edge released its later node.
WITH arrivals AS (
    SELECT
        a.*,
        -1 - collective_id AS meeting_node,
        t.node_base + _node(activity_id, 'start') AS start_node,
        t.node_base + _node(activity_id, 'end') AS end_node,
        members_seen < group_size OR matched_by = 'inferred_group' AS is_inferred
    FROM _arrivals AS a
    INNER JOIN _aligned_traces AS t USING (trace_id)
),

transfers AS (
    SELECT DISTINCT
        own.run, 'transfer' AS kind, twin.meeting_node AS from_node, own.end_node AS to_node,
        twin.met_ns AS from_ns, own.end_ns AS to_ns,
        own.end_ns - greatest(own.released_ns, late.start_ns - own.offset_ns) AS work_ns,
        twin.is_inferred
    FROM arrivals AS own
    INNER JOIN arrivals AS twin USING (trace_id, fused_id)
    LEFT JOIN _late_waits AS late ON own.trace_id = late.trace_id AND own.event_id = late.event_id
    WHERE twin.has_waited
),

-- A member has reached a barrier once all that it waits for on its own rank is done.
at_barriers AS MATERIALIZED (
    SELECT
        b.run, -(1::BIGINT << 40) - barrier_id AS meeting_node,
        t.node_base + e.from_node AS from_node, t.node_base + e.to_node AS to_node,
        e.from_ns - t.offset_ns AS from_ns, e.to_ns - t.offset_ns AS to_ns,
        max(e.from_ns - t.offset_ns) OVER (PARTITION BY barrier_id) AS met_ns
    FROM _barriers AS b
    INNER JOIN _rank_edges AS e ON b.trace_id = e.trace_id AND b.node = e.to_node
    INNER JOIN _aligned_traces AS t ON b.trace_id = t.trace_id
    WHERE e.work_ns = 0
),

edges AS NOT MATERIALIZED (
    SELECT
        e.run, e.kind, t.node_base + e.from_node AS from_node, t.node_base + e.to_node AS to_node,
        e.from_ns - t.offset_ns AS from_ns, e.to_ns - t.offset_ns AS to_ns,
        if(met.to_node IS NULL, e.work_ns, 0) AS work_ns,
        e.is_inferred,
        xor(e.lane, t.node_base) AS lane,
        e.position
    FROM _rank_edges AS e
    INNER JOIN _aligned_traces AS t USING (trace_id)
    LEFT JOIN (SELECT DISTINCT to_node FROM transfers) AS met ON t.node_base + e.to_node = met.to_node
    UNION ALL
    SELECT *, NULL, NULL FROM transfers
    UNION ALL
    SELECT DISTINCT run, 'arrival', start_node, meeting_node, start_ns, met_ns, 0, is_inferred, NULL, NULL
    FROM arrivals
    UNION ALL
    SELECT DISTINCT run, 'arrival', from_node, meeting_node, from_ns, met_ns, 0, true, NULL, NULL FROM at_barriers
    UNION ALL
    SELECT DISTINCT run, 'barrier', meeting_node, to_node, met_ns, to_ns, 0, true, NULL, NULL FROM at_barriers
)

SELECT
    *,
    work_ns + to_ns - max(from_ns + work_ns) OVER into_node AS weight_ns,
    row_number() OVER into_node = 1 AS is_binding
FROM edges
-- On a tie, what is recorded beats what is inferred.
WINDOW into_node AS (
    PARTITION BY to_node
    ORDER BY from_ns + work_ns DESC, is_inferred, kind <> 'transfer', lane IS NULL, from_node
    ROWS UNBOUNDED PRECEDING
);
