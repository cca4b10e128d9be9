-- summary: Whether each decode step replays a graph.
-- scope: rank
-- grain: run, trace_id, step
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
-- column: replays BOOLEAN Whether any of its kernels came from a graph's launch.
SELECT run, rank, trace_id, step, bool_or(_is_graph_launch(launch_name)) AS replays
FROM _gpu_work
SEMI JOIN (FROM _step_phases WHERE phase = 'decode') USING (trace_id, step)
WHERE launch_id IS NOT NULL
GROUP BY ALL;
