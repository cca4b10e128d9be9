-- summary: Each stream's launch queue, weighted by time, and how long it was full.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, device, stream
-- param: queue_capacity INTEGER The length at which the host blocks. By default it is inferred.
-- caveat: No trace states the capacity. A queue is taken to be full when it stands within 4 of its
--   greatest length, that length is at least 500, and it returns there at least 10 times.
-- empty: No launches were recorded. Profile with both ProfilerActivity.CPU and CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: device INTEGER GPU index.
-- column: stream BIGINT Stream.
-- column: mean_length DOUBLE Mean over time, from the first launch to the last start.
-- column: median_length INTEGER The length that it stayed at or below for half that time.
-- column: max_length INTEGER The greatest length.
-- column: empty_frac DOUBLE Share of the time with nothing queued; the last kernel may still run.
-- column: full_ns BIGINT Time with the queue full, in which launches block the host.
-- column: full_frac DOUBLE Its share of the time.
-- column: is_capacity_inferred BOOLEAN Whether `full_ns` rests on the inference.
-- check: mean_length BETWEEN 0 AND max_length AND full_frac BETWEEN 0 AND 1
WITH lengths AS (
    SELECT run, rank, trace_id, device, stream, length, sum(held_ns) AS held_ns, count(*) AS visits
    FROM _queue_changes
    WHERE _in_steps(step) AND _in_phase(trace_id, step)
    GROUP BY ALL
),

judged AS (
    SELECT
        *,
        2 * sum(held_ns) OVER (queue ORDER BY length) >= sum(held_ns) OVER queue AS is_past_half,
        length >= max(length) OVER queue - 4 AND max(length) OVER queue >= 500 AS is_at_top
    FROM lengths
    WINDOW queue AS (PARTITION BY trace_id, device, stream)
)

SELECT
    run, rank, trace_id, device, stream,
    sum(length * held_ns) / nullif(sum(held_ns), 0) AS mean_length,
    min(length) FILTER (is_past_half) AS median_length,
    max(length) AS max_length,
    sum(if(length = 0, held_ns, 0)) / nullif(sum(held_ns), 0) AS empty_frac,
    CASE
        WHEN getvariable('queue_capacity') IS NOT NULL
            THEN sum(if(length >= getvariable('queue_capacity'), held_ns, 0))
        -- Passing once over the top visits these lengths nine times.
        WHEN sum(visits) FILTER (is_at_top) >= 9 + 2 * 10 THEN sum(if(is_at_top, held_ns, 0))
        ELSE 0
    END::BIGINT AS full_ns,
    full_ns / nullif(sum(held_ns), 0) AS full_frac,
    getvariable('queue_capacity') IS NULL AS is_capacity_inferred
FROM judged
GROUP BY run, rank, trace_id, device, stream
ORDER BY run, rank, trace_id, device, stream;
