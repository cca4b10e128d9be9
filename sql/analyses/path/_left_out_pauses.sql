-- summary: Each host's time before a marker where the job's steps leave it out: before the first, or as an idle server's.
-- scope: run
-- grain: run, trace_id, start_ns
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: start_ns BIGINT The earlier marker's end, or 0.
-- column: end_ns BIGINT The start of the job's next step, on any rank.
WITH pauses AS (SELECT run, capture, step, start_ns AS begun_ns FROM _job_steps WHERE coalesce(pause_ns > 0, true)),

gaps AS (
    SELECT
        t.run, trace_id, capture, step + step_offset AS step, offset_ns,
        lag(s.end_ns, 1, 0) OVER (PARTITION BY trace_id ORDER BY s.start_ns) AS from_ns, s.start_ns AS to_ns
    FROM _step_spans AS s
    INNER JOIN _aligned_traces AS t USING (trace_id)
)

SELECT run, trace_id, from_ns AS start_ns, least(to_ns, begun_ns + offset_ns) AS end_ns
FROM gaps
INNER JOIN pauses USING (run, capture, step)
WHERE from_ns < end_ns;
