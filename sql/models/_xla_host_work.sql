-- summary: What XLA ran on a CPU, on threads of its own and so beside the caller's code. No record ties
--   that work to a call or a step, so it is not on the critical path.
-- scope: rank
-- requires: xplane
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: is_collective BOOLEAN Whether it is a collective, and not a whole program or another operation.
SELECT
    run, rank, trace_id, event_id, start_ns, end_ns,
    _hlo_collective(name) IS NOT NULL AS is_collective
FROM events
ANTI JOIN _gpu_work USING (trace_id)
ANTI JOIN (SELECT DISTINCT trace_id, tid FROM events WHERE category = 'cpu_op') USING (trace_id, tid)
WHERE category = 'xla_runtime' AND end_ns > start_ns AND list_bool_or(json_exists(args, ['run_id', 'hlo_op']));
