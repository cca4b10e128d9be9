-- summary: Decode steps that launch their kernels one by one, in a trace whose other decode steps replay graphs.
-- scope: rank
-- requires: rows of _span_names WHERE _is_graph_launch(name)
-- stored: yes
-- grain: run, trace_id, step
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
-- column: start_ns BIGINT Its marker's start.
-- column: end_ns BIGINT Its marker's end.
-- column: batch_size BIGINT Its requests.
-- column: replayed_size BIGINT The most requests in a step that replays.
SELECT run, rank, trace_id, step, start_ns, end_ns, batch_size, max(batch_size) FILTER (replays) OVER own AS replayed_size
FROM _decode_replays
INNER JOIN (SELECT trace_id, step, batch_size FROM _step_phases) USING (trace_id, step)
INNER JOIN (SELECT trace_id, step, start_ns, end_ns FROM _step_spans) USING (trace_id, step)
WINDOW own AS (PARTITION BY trace_id)
QUALIFY NOT replays AND bool_or(replays) OVER own;
