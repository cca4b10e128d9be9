-- summary: Where the caller waits for an array that XLA computes on a CPU.
-- scope: rank
-- requires: rows of _xla_host_work
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
SELECT run, rank, trace_id, event_id, start_ns, end_ns
FROM events
SEMI JOIN _xla_host_work USING (trace_id)
WHERE _is_api_call(category) AND end_ns > start_ns;
