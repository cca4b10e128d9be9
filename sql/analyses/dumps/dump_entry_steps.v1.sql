-- summary: Dump entries that fall inside a trace of the same rank, each with its step.
-- scope: rank
-- requires: dump
-- grain: run, rank, record_id
-- caveat: The join is on the host's clock, on which the two agree to about a millisecond.
-- empty: The run needs dumps and traces that overlap in time. Ingest them together.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: record_id BIGINT The row in `dump_entries`.
-- column: process_group VARCHAR The group's name.
-- column: seq BIGINT Sequence number.
-- column: op VARCHAR Operation.
-- column: created_at_ns BIGINT When the host enqueued it.
-- column: trace_id VARCHAR The trace.
-- column: step BIGINT The step that contains that moment.
SELECT e.run, e.rank, e.record_id, e.process_group, e.seq, e.op, e.created_at_ns, s.trace_id, s.step
FROM _dump_calls AS e
ASOF INNER JOIN _step_spans AS s
    ON e.run = s.run AND e.rank = s.rank AND e.created_at_ns >= s.start_ns
WHERE e.created_at_ns < s.end_ns
ORDER BY e.run, e.rank, e.record_id;
