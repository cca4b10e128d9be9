-- summary: The nodes at which a step's work ends on each rank: its marker and each lane's last.
--   What side threads launch, and communication that the rank leaves behind, is part of a step only if something waits for it.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, step, node
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL outside every step.
-- column: node BIGINT A node of the dependency graph.
-- column: at_ns BIGINT When.
WITH with_host_work AS (
    SELECT trace_id FROM _host_threads GROUP BY trace_id HAVING sum(spans) > 0
    UNION
    SELECT trace_id FROM _step_spans ANTI JOIN _activities USING (trace_id)
),

-- A gloo call's span can close a little after its caller has gone on. A GPU may be a step behind its host.
limits AS (
    SELECT
        trace_id, step, s.end_ns + (s.end_ns - s.start_ns) // 10 AS gloo_limit_ns,
        lead(if(computed_ns IS NULL, NULL, greatest(computed_ns, s.end_ns))) OVER (PARTITION BY trace_id ORDER BY step) AS gpu_limit_ns
    FROM _step_spans AS s
    LEFT JOIN (SELECT trace_id, step, max(end_ns) AS computed_ns FROM _activities WHERE kind = 'compute' GROUP BY ALL) USING (trace_id, step)
)

SELECT
    run, rank, trace_id, step,
    _node(arg_max(event_id, (end_ns, position)), 'end') AS node,
    max(end_ns) AS at_ns
FROM _queued_activities
ANTI JOIN (SELECT trace_id, thread AS launch_thread FROM _side_threads) USING (trace_id, launch_thread)
INNER JOIN limits USING (trace_id, step)
WHERE (kind = 'comm' AND end_ns > if(is_on_host, gloo_limit_ns, gpu_limit_ns)) IS NOT true
GROUP BY run, rank, trace_id, step, lane
UNION ALL
-- In a GPU-only trace a marker brackets the work, but is none itself.
SELECT run, rank, trace_id, step, _node(event_id, 'step_end'), end_ns
FROM _step_spans
SEMI JOIN with_host_work USING (trace_id)
WHERE event_id IS NOT NULL
UNION ALL
SELECT p.run, p.rank, trace_id, s.step, p.node, p.at_ns
FROM _host_points AS p
INNER JOIN _step_spans AS s USING (trace_id)
ANTI JOIN _side_threads USING (trace_id, thread)
WHERE s.source = 'whole_trace' AND _is_moment(p.node, 'thread_end');
