-- summary: Copy bandwidth in use over time, on each device and in each direction.
-- scope: rank
-- grain: run, trace_id, device, direction, at_ns
-- caveat: Each copy is taken to run at an even speed. Copies of no duration are left out.
-- empty: No copies or memsets were recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: device INTEGER GPU index on that rank's host.
-- column: direction VARCHAR `HtoD`, `DtoH`, `DtoD`, `PtoP` and the like, `memset` or `unknown`.
-- column: at_ns BIGINT A moment at which a copy starts or ends. The row holds until the next.
-- column: copies BIGINT Copies running.
-- column: gb_per_s DOUBLE Their summed speed, in 10^9 bytes a second; NULL if one has no size.
-- check: copies >= 0 AND gb_per_s >= 0
WITH boundaries AS (
    SELECT
        run, rank, trace_id, device, direction,
        -- Decimals cancel exactly, so the sum returns to zero.
        (size_bytes / duration_ns)::DECIMAL(34, 12) AS speed,
        unnest([start_ns, end_ns]) AS at_ns,
        unnest([1, -1]) AS change
    FROM _copies
    WHERE duration_ns > 0
)

SELECT
    run, rank, trace_id, device, direction, at_ns,
    (sum(sum(change)) OVER in_time)::BIGINT AS copies,
    CASE
        WHEN sum(sum(if(speed IS NULL, change, 0))) OVER in_time = 0
            THEN coalesce(sum(sum(if(change > 0, speed, -speed))) OVER in_time, 0)::DOUBLE
    END AS gb_per_s
FROM boundaries
GROUP BY run, rank, trace_id, device, direction, at_ns
WINDOW in_time AS (PARTITION BY trace_id, device, direction ORDER BY at_ns ROWS UNBOUNDED PRECEDING)
ORDER BY run, rank, trace_id, device, direction, at_ns;
