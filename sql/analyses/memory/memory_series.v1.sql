-- summary: Allocated and reserved memory after every allocation and free.
-- scope: rank
-- requires: trace or snapshot
-- grain: run, trace_id, event_id
-- caveat: Only PyTorch's allocators report. Host totals, and those of profilers that state none,
--   leave out what was allocated before profiling began. They keep what was freed between two captures, so
--   they can climb from one to the next in a healthy job.
-- caveat: Snapshots count bytes as requested, and traces as rounded up to blocks.
-- empty: No allocations were recorded. Profile with `profile_memory=True`, or ingest a memory snapshot.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events` or `allocator_records`. A snapshot starts with a negative
--   one, for what was live before its history.
-- column: device INTEGER GPU index on that rank's host; NULL for host memory.
-- column: at_ns BIGINT When the host allocated or freed; NULL in older snapshots.
-- column: step BIGINT Step number; NULL outside every step.
-- column: change_bytes BIGINT Size of the allocation; negative for a free.
-- column: allocated_bytes BIGINT Held by tensors afterwards.
-- column: reserved_bytes BIGINT Held by the caching allocator afterwards; NULL on the host.
SELECT
    run, rank, trace_id, event_id, device, at_ns, step, change_bytes, allocated_bytes,
    reserved_bytes
FROM _memory_levels
ORDER BY run, rank, trace_id, device, position;
