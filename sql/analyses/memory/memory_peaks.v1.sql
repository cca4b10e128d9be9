-- summary: The most memory that was allocated and reserved on each device, and when.
-- scope: rank
-- requires: trace or snapshot
-- grain: run, trace_id, device
-- caveat: Only PyTorch's allocators report, so NCCL's buffers and the CUDA context are unseen.
-- caveat: Host peaks of later captures include what was freed while the profiler was off.
-- empty: No allocations were recorded. Profile with `profile_memory=True`, or ingest a memory snapshot.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: device INTEGER GPU index on that rank's host; NULL for host memory.
-- column: event_id BIGINT The row of `memory_series` that first reached the peak.
-- column: at_ns BIGINT Its moment.
-- column: step BIGINT Its step; NULL outside every step.
-- column: peak_allocated_bytes BIGINT The most held by tensors.
-- column: peak_reserved_bytes BIGINT The most held by the caching allocator, at any moment.
-- column: capacity_bytes BIGINT The device's memory; NULL when not recorded.
-- column: reserved_frac DOUBLE Peak reserved memory as a share of that.
WITH peaks AS (
    SELECT
        run, rank, trace_id, device, event_id, at_ns, step,
        allocated_bytes AS peak_allocated_bytes,
        max(reserved_bytes) OVER (PARTITION BY trace_id, device) AS peak_reserved_bytes
    FROM _memory_levels
    WHERE _in_steps(step) AND _in_phase(trace_id, step)
    QUALIFY
        row_number() OVER (PARTITION BY trace_id, device ORDER BY allocated_bytes DESC, position)
        = 1
),

capacities AS (
    SELECT trace_id, device, nullif(max(memory_bytes), 0) AS capacity_bytes
    FROM devices_v1
    GROUP BY ALL
)

SELECT peaks.*, capacity_bytes, peak_reserved_bytes / capacity_bytes AS reserved_frac
FROM peaks
LEFT JOIN capacities USING (trace_id, device)
ORDER BY run, rank, trace_id, device;
