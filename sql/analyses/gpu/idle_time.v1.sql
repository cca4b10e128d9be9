-- summary: Why each stream sat idle between its events.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, device, stream, cause
-- doubts: _backlog_doubts, _long_start_doubts
-- caveat: Each gap is split at the next event's launch. The part before it is `host_wait`. The
--   rest is `kernel_wait` when shorter than `short_gap_ns`; else `stream_wait`, inferred when
--   another stream's event ended just before; else `other`, or `unknown` when no launch was
--   recorded.
-- caveat: A stream can be idle while the GPU is busy on another. Time before a stream's first
--   event and after its last is not counted.
-- empty: No stream has a gap, or no GPU activity was recorded (ProfilerActivity.CUDA).
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: device INTEGER GPU index on that rank's host.
-- column: stream BIGINT Stream.
-- column: cause VARCHAR `host_wait`, `kernel_wait`, `stream_wait`, `other` or `unknown`.
-- column: idle_ns BIGINT Idle time with that cause.
-- column: cause_frac DOUBLE Share of the stream's idle time.
-- column: gaps BIGINT Gaps that have a part with that cause.
-- column: max_ns BIGINT The longest such part.
-- check: idle_ns > 0 AND max_ns <= idle_ns
SELECT
    run, rank, trace_id, device, stream, cause,
    sum(g.idle_ns)::BIGINT AS idle_ns,
    sum(g.idle_ns) / sum(sum(g.idle_ns)) OVER (PARTITION BY trace_id, device, stream) AS cause_frac,
    count(*) AS gaps,
    max(g.idle_ns) AS max_ns
FROM _idle_gaps AS g
GROUP BY run, rank, trace_id, device, stream, cause
ORDER BY run, rank, trace_id, device, stream, idle_ns DESC;
