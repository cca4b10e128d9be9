-- summary: What each node of `execution_graph` waits for. The edges form no cycle.
-- scope: rank
-- requires: execution
-- stored: yes
-- grain: run, execution_id, from_id, to_id, kind
-- caveat: Waits between streams and threads, and of the host for the GPU, are those that
--   `critical_path` follows, inferred where the trace has no `cuda_sync` records.
-- empty: No execution trace was linked. `execution_coverage` says why.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: execution_id VARCHAR The execution trace.
-- column: from_id BIGINT The node that comes first.
-- column: to_id BIGINT The node that waits.
-- column: kind VARCHAR `control` (its parent), `order` (on its thread), `launch`, `stream`,
--   `stream_wait`, `host_wait` or `hand_off` (between threads).
-- column: is_inferred BOOLEAN Whether the wait was inferred rather than recorded.
-- check: from_id <> to_id
WITH described AS (
    SELECT
        g.run, g.rank, g.execution_id, g.trace_id, g.event_id, g.id, g.parent_id, g.start_ns,
        n.tid, t.thread, a.is_on_host,
        -- Gloo's nodes sit among their caller's, but run beside it like GPU work.
        g.is_gpu OR a.event_id IS NOT NULL AS is_activity,
        coalesce(a.launch_start_ns, g.start_ns) AS asked_ns
    FROM execution_graph_v1 AS g
    LEFT JOIN execution_nodes AS n ON g.execution_id = n.trace_id AND g.node_id = n.node_id
    LEFT JOIN _activities AS a ON g.trace_id = a.trace_id AND g.event_id = a.event_id
    LEFT JOIN _host_tree AS t ON g.trace_id = t.trace_id AND g.event_id = t.event_id
),

-- The order in which things were asked for. Only edges that follow it are kept.
nodes AS MATERIALIZED (
    SELECT
        *,
        {
            'ns': coalesce(if(
                is_activity, greatest(asked_ns, max(if(is_activity, NULL, start_ns)) OVER so_far),
                max(if(is_activity, NULL, start_ns)) OVER so_far
            ), -1),
            'id': id
        } AS turn,
        max(if(is_activity, NULL, id)) OVER (
            PARTITION BY execution_id, tid ORDER BY id
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS previous_id
    FROM described
    WINDOW so_far AS (PARTITION BY execution_id, tid ORDER BY id ROWS UNBOUNDED PRECEDING)
),

on_threads AS (
    SELECT execution_id, trace_id, thread, start_ns, min(id) AS first_id, max(id) AS last_id
    FROM nodes
    WHERE NOT is_activity AND thread IS NOT NULL
    GROUP BY ALL
),

hand_offs AS (
    SELECT
        trace_id,
        unnest([caller_thread, thread]) AS from_thread,
        unnest([start_ns, end_ns]) AS from_ns,
        unnest([thread, caller_thread]) AS to_thread,
        unnest([start_ns, resumed_ns]) AS to_ns,
        execution_id
    FROM _hand_offs
    INNER JOIN (SELECT DISTINCT trace_id, execution_id FROM on_threads) USING (trace_id)
),

-- Ends are looked up one at a time. In one join, the planner pairs every two nodes of a trace.
from_streams AS MATERIALIZED (
    SELECT n.execution_id, n.id AS from_id, _event_of(e.to_node) AS event_id, e.kind, e.is_inferred
    FROM _rank_edges AS e
    INNER JOIN nodes AS n ON e.trace_id = n.trace_id AND _event_of(e.from_node) = n.event_id
    WHERE e.kind IN ('stream', 'stream_wait')
),

edges AS MATERIALIZED (
    SELECT
        execution_id, parent_id AS from_id, id AS to_id, if(is_activity, 'launch', 'control') AS kind,
        coalesce(is_on_host, false) AS is_inferred
    FROM nodes
    UNION ALL
    SELECT execution_id, previous_id, id, 'order', false FROM nodes WHERE NOT is_activity
    UNION ALL
    SELECT execution_id, from_id, id, kind, is_inferred
    FROM from_streams
    INNER JOIN nodes USING (execution_id, event_id)
    UNION ALL
    SELECT w.execution_id, w.id, next.first_id, 'host_wait', w.is_inferred
    FROM (
        SELECT n.execution_id, n.id, h.thread, h.end_ns, h.is_inferred
        FROM _host_waits AS h
        INNER JOIN nodes AS n ON h.trace_id = n.trace_id AND h.awaited_id = n.event_id
    ) AS w
    ASOF INNER JOIN on_threads AS next
        ON w.execution_id = next.execution_id AND w.thread = next.thread AND w.end_ns <= next.start_ns
    UNION ALL
    SELECT h.execution_id, last.last_id, next.first_id, 'hand_off', false
    FROM hand_offs AS h
    ASOF INNER JOIN on_threads AS last
        ON h.execution_id = last.execution_id AND h.from_thread = last.thread
        AND h.from_ns >= last.start_ns
    ASOF INNER JOIN on_threads AS next
        ON h.execution_id = next.execution_id AND h.to_thread = next.thread
        AND h.to_ns <= next.start_ns
),

begun AS MATERIALIZED (
    SELECT e.*, n.turn AS from_turn
    FROM edges AS e
    INNER JOIN nodes AS n ON e.execution_id = n.execution_id AND e.from_id = n.id
)

SELECT n.run, n.rank, e.execution_id, from_id, to_id, kind, bool_and(is_inferred) AS is_inferred
FROM begun AS e
INNER JOIN nodes AS n ON e.execution_id = n.execution_id AND e.to_id = n.id
WHERE from_turn < n.turn
GROUP BY ALL
ORDER BY ALL;
