-- summary: Allocated memory on the four fullest devices: the peak of each of 500 slices of time.
--   Host memory is shown only when no GPU's was recorded.
-- scope: run
-- requires: rows of _allocations
-- grain: run, trace_id, device, elapsed_ns
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: capture INTEGER Its capture; NULL in a run that has one.
-- column: device INTEGER GPU index on that rank's host.
-- column: elapsed_ns BIGINT Time since the first allocation.
-- column: peak_bytes BIGINT The most in the slice.
-- column: last_bytes BIGINT What is held at the slice's end.
WITH fullest AS (
    SELECT trace_id, device, min(at_ns) AS origin_ns, max(at_ns) - min(at_ns) + 1 AS span_ns
    FROM _allocations
    ANTI JOIN _graph_traces USING (trace_id)
    GROUP BY run, rank, trace_id, device
    QUALIFY
        row_number() OVER (
            PARTITION BY run ORDER BY device IS NULL, max(allocated_bytes) DESC, rank, trace_id
        ) <= 4
        AND (device IS NOT NULL OR count(device) OVER (PARTITION BY run) = 0)
),

captures AS (SELECT trace_id, capture FROM _aligned_traces QUALIFY max(capture) OVER (PARTITION BY run) > 0)

SELECT
    run, rank, m.trace_id, any_value(capture) AS capture, m.device,
    min(at_ns - origin_ns) AS elapsed_ns,
    max(allocated_bytes) AS peak_bytes,
    arg_max(allocated_bytes, (at_ns, event_id)) AS last_bytes
FROM _allocations AS m
INNER JOIN fullest AS f ON m.trace_id = f.trace_id AND m.device IS NOT DISTINCT FROM f.device
LEFT JOIN captures AS c ON m.trace_id = c.trace_id
GROUP BY run, rank, m.trace_id, m.device, 500 * (at_ns - origin_ns) // span_ns
ORDER BY run, rank, m.trace_id, m.device, elapsed_ns;
