-- summary: The time in which each trace's GPUs had work of their own, as pieces for `_with_cover`.
--   Communication is left out, since it may be waiting. Each trace opens with an empty piece.
-- scope: rank
-- requires: rows of _gpu_work
-- stored: bulky
-- grain: run, trace_id, position
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The GPU event that covers it.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: position BIGINT Order in time.
-- column: before_ns BIGINT Summed length of the earlier pieces.
-- column: next_ns BIGINT Start of the next piece.
WITH work AS (
    SELECT run, rank, trace_id, event_id, start_ns, end_ns
    FROM _gpu_work
    WHERE kind IN ('compute', 'memory')
),

pieces AS (
    SELECT run, rank, trace_id, event_id, end_ns - covered_ns AS start_ns, end_ns
    FROM _with_reach('work', trace_id)
    WHERE covered_ns > 0
    UNION ALL
    SELECT DISTINCT run, rank, trace_id, NULL, -1 - (1::BIGINT << 61), -1 - (1::BIGINT << 61) FROM work
)

SELECT
    *,
    row_number() OVER in_time AS position,
    (sum(end_ns - start_ns) OVER in_time - (end_ns - start_ns))::BIGINT AS before_ns,
    lead(start_ns) OVER in_time AS next_ns
FROM pieces
WINDOW in_time AS (PARTITION BY trace_id ORDER BY start_ns ROWS UNBOUNDED PRECEDING);
