-- summary: Each rank's stage, from its sends and receives. In a step, a first stage sends before it
--   has received anything, and any other receives first from the stage before. Behind an
--   untraced rank, stages are counted back from the last, if another pipeline is whole.
-- scope: run
-- requires: rows of _comm_peers
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: stage INTEGER From 0; NULL where untraced ranks hide it.
-- column: first_rank INTEGER The first traced rank of its pipeline.
-- column: hops INTEGER Stages from that one.
WITH RECURSIVE transfers AS MATERIALIZED (
    SELECT c.* REPLACE (p.peer AS peer) FROM _comm_events AS c INNER JOIN _comm_peers AS p USING (trace_id, event_id)
),

firsts AS (
    SELECT
        c.run, c.rank,
        arg_min(
            if(op = 'recv', peer, -1), (if(op = 'send' AND async.run IS NOT NULL, start_ns, end_ns), op = 'recv', peer)
        ) AS source
    FROM transfers AS c
    LEFT JOIN _async_transfers AS async USING (trace_id, event_id)
    LEFT JOIN process_groups_v1 AS g USING (trace_id, process_group)
    WHERE step IS NOT NULL AND _parallelism(description) IS DISTINCT FROM 'context'
    GROUP BY c.run, c.rank, trace_id, step
),

sources AS MATERIALIZED (SELECT run, rank, quantile_disc(source, 0.5) AS source FROM firsts GROUP BY ALL),

chained AS (
    SELECT own.run, own.rank, own.source = -1 AS is_whole, own.rank AS first_rank, 0 AS hops
    FROM sources AS own
    ANTI JOIN sources AS before ON own.run = before.run AND own.source = before.rank
    UNION ALL
    SELECT s.run, s.rank, is_whole, first_rank, hops + 1
    FROM chained AS c
    INNER JOIN sources AS s ON c.run = s.run AND c.rank = s.source
),

-- A last stage talks only to the one before.
partners AS (
    SELECT run, rank, bool_and(peer = source) AS is_last
    FROM transfers
    INNER JOIN sources USING (run, rank)
    GROUP BY ALL
),

-- A stage that trains gets its gradients back before its first backward pass.
fed_back AS (
    SELECT run, rank, peer
    FROM transfers
    INNER JOIN (
        SELECT trace_id, min(start_ns) AS backward_ns FROM _span_names WHERE category = 'cpu_op' AND _is_backward(name) GROUP BY trace_id
    ) USING (trace_id)
    LEFT JOIN (SELECT trace_id, event_id, launch_start_ns FROM _activities) USING (trace_id, event_id)
    WHERE op = 'recv' AND coalesce(launch_start_ns, start_ns) < backward_ns
),

-- A learner, a server or a gatherer of metrics receives from many ranks that all send first.
hubs AS (
    SELECT t.run, t.rank
    FROM transfers AS t
    SEMI JOIN (FROM sources WHERE source = -1) AS s ON t.run = s.run AND t.peer = s.rank
    ANTI JOIN fed_back AS f ON t.run = f.run AND t.peer = f.rank AND t.rank = f.peer
    WHERE op = 'recv'
    GROUP BY t.run, t.rank
    HAVING count(DISTINCT peer) > 1
),

pieces AS (
    SELECT *, max(hops) FILTER (is_last) OVER (PARTITION BY run, first_rank) AS last_hops
    FROM chained
    INNER JOIN partners USING (run, rank)
)

SELECT
    run, rank,
    if(is_whole, hops, max(last_hops) FILTER (is_whole) OVER (PARTITION BY run) - last_hops + hops) AS stage,
    first_rank, hops
FROM pieces
-- Ranks that all send at once, as around a ring, are no pipeline. Nor are hubs with their senders.
QUALIFY bool_or(hops > 0 AND (run, rank) NOT IN (FROM hubs)) OVER (PARTITION BY run);
