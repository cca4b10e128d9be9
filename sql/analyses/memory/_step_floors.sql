-- summary: The least that a profiler trace shows allocated in each chosen step, and how that rose.
-- scope: run
-- requires: rows of _allocations
-- grain: run, trace_id, device, step
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: device INTEGER GPU index on that rank's host; NULL for host memory.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
-- column: began_ns BIGINT Its first allocation.
-- column: floor_bytes BIGINT The least allocated.
-- column: least_bytes DOUBLE The least rise that matters.
-- column: series BIGINT Shared by captures while each begins above the last. The host's frees between them are unseen.
-- column: steps_since BIGINT Steps of the job since the row before in its series; NULL if unknown.
-- column: rise_bytes DOUBLE The rise in each of those.
WITH floors AS (
    SELECT
        run, rank, device, trace_id, step, min(at_ns) AS began_ns, min(allocated_bytes) AS floor_bytes,
        -- Less is a list of losses, or takes a thousand steps to matter.
        greatest(1e6, max(max(allocated_bytes)) OVER (PARTITION BY trace_id, device) / 1e3) AS least_bytes,
        trace_id <> lag(trace_id) OVER in_time AS is_new_capture,
        is_new_capture AND (device IS NULL OR floor_bytes <= lag(floor_bytes) OVER in_time) AS starts_anew,
        -- Where steps are numbered anew, the number between two captures is unknown.
        CASE
            WHEN NOT is_new_capture THEN 1
            WHEN NOT starts_anew AND step > lag(step) OVER in_time THEN step - lag(step) OVER in_time
        END AS steps_since,
        (floor_bytes - lag(floor_bytes) OVER in_time) / steps_since AS rise_bytes
    FROM _allocations
    ANTI JOIN (FROM sources WHERE kind = 'snapshot') USING (run)
    SEMI JOIN _chosen_spans USING (trace_id, step)
    GROUP BY run, rank, trace_id, device, step
    WINDOW in_time AS (PARTITION BY run, rank, device ORDER BY min(at_ns))
)

SELECT
    run, rank, device, trace_id, step, began_ns, floor_bytes, least_bytes,
    count(*) FILTER (starts_anew) OVER (PARTITION BY run, rank, device ORDER BY began_ns) AS series,
    steps_since, rise_bytes
FROM floors;
