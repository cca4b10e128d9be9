-- summary: Each forward operator beside the backward operator that it gave rise to.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, backward_id
-- caveat: They are joined by autograd's sequence number. Several operators can carry one number;
--   the last to start is the one that made the node.
-- caveat: Each thread counts on its own, as when a checkpoint is recomputed. The forward thread is
--   the one that the profiler's arrows name; else it is inferred as the one with most matches.
-- empty: No backward pass was recorded. Profile a training step with ProfilerActivity.CPU.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT The step of the backward operator.
-- column: forward_name VARCHAR The forward operator.
-- column: backward_name VARCHAR The backward operator.
-- column: forward_ns BIGINT Host duration of the forward operator.
-- column: backward_ns BIGINT Likewise for the backward one.
-- column: forward_gpu_ns BIGINT Summed GPU time beneath the forward operator.
-- column: backward_gpu_ns BIGINT Likewise for the backward one.
-- column: forward_id BIGINT Its row in `events`.
-- column: backward_id BIGINT Its row in `events`.
-- check: forward_id <> backward_id
WITH numbered AS (
    SELECT
        run, rank, trace_id, event_id, t.name, t.start_ns, t.depth, t.step, t.duration_ns, t.gpu_ns,
        e.tid,
        try_cast(e.args ->> 'Sequence number' AS BIGINT) AS number,
        -- Autograd's own numbering of threads, which only backward operators state.
        coalesce(try_cast(e.args ->> 'Fwd thread id' AS BIGINT), 0) AS origin
    FROM events AS e
    INNER JOIN call_tree_v1 AS t USING (run, rank, trace_id, event_id)
    WHERE
        e.category = 'cpu_op' AND contains(e.args, '"Sequence number"')
        AND NOT _is_autograd_engine(e.name)
),

forward AS (
    SELECT DISTINCT ON (trace_id, tid, number, start_ns) *
    FROM numbered
    WHERE origin <= 0
    ORDER BY trace_id, tid, number, start_ns, depth DESC
),

backward AS (FROM numbered WHERE origin > 0),

origins AS (
    SELECT DISTINCT ON (b.trace_id, b.origin) b.trace_id, b.origin, f.tid AS forward_tid
    FROM backward AS b
    INNER JOIN (SELECT trace_id, tid, number, min(start_ns) AS start_ns FROM forward GROUP BY ALL) AS f
        ON b.trace_id = f.trace_id AND b.number = f.number AND b.start_ns > f.start_ns
    LEFT JOIN (FROM flows_v1 WHERE category = 'fwdbwd') AS arrow
        ON b.trace_id = arrow.trace_id AND b.tid = arrow.to_tid AND b.start_ns = arrow.end_ns
        AND f.tid = arrow.from_tid
    GROUP BY b.trace_id, b.origin, f.tid
    ORDER BY b.trace_id, b.origin, count(arrow.flow_id) DESC, count(*) DESC, min(f.start_ns), f.tid
)

SELECT
    b.run, b.rank, b.trace_id, b.step,
    f.name AS forward_name, b.name AS backward_name,
    f.duration_ns AS forward_ns, b.duration_ns AS backward_ns,
    f.gpu_ns AS forward_gpu_ns, b.gpu_ns AS backward_gpu_ns,
    f.event_id AS forward_id, b.event_id AS backward_id
FROM (FROM backward INNER JOIN origins USING (trace_id, origin)) AS b
ASOF INNER JOIN forward AS f
    ON b.trace_id = f.trace_id AND b.forward_tid = f.tid
    AND b.number = f.number AND b.start_ns > f.start_ns
ORDER BY b.run, b.rank, b.start_ns, b.event_id;
