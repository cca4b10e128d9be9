-- summary: Each allocation that failed, with what the device held at that moment, and the cause.
-- scope: rank
-- requires: snapshot
-- stored: yes
-- grain: run, trace_id, event_id
-- caveat: A failure that is in the history of several snapshots is listed once, if they have times.
-- caveat: Bytes are as requested, so the rounding of blocks counts as reserved but unused.
-- caveat: A limit from `set_per_process_memory_fraction` is not recorded. A failure at it is `fragmentation`, with
--   more `free_bytes` than were requested.
-- empty: No memory snapshot records a failed allocation. The history must be on before it fails, and
--   the snapshot be taken after.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: device INTEGER GPU index on that rank's host.
-- column: requested_bytes BIGINT What was asked for.
-- column: free_bytes BIGINT What the device had free.
-- column: allocated_bytes BIGINT What tensors held.
-- column: reserved_bytes BIGINT What the allocator held, those included.
-- column: cause VARCHAR `fragmentation` if free plus reserved but unused memory covers the request,
--   else `capacity`.
-- column: call_site VARCHAR The first frame outside PyTorch, else the node of the backward pass.
-- column: at_ns BIGINT When; NULL in older snapshots.
-- column: later_steps BIGINT Steps that began afterwards, so that the job must have caught the
--   error. Partly inferred.
-- column: frames VARCHAR[] The Python frames, innermost first; the C++ frames where there are none.
-- column: trace_id VARCHAR The snapshot.
-- column: event_id BIGINT Its `record_id` in `allocator_records`.
-- check: cause IN ('fragmentation', 'capacity')
WITH failures AS (
    SELECT
        l.run, l.rank, l.device,
        r.size_bytes AS requested_bytes,
        r.free_bytes, allocated_bytes, reserved_bytes,
        if(
            coalesce(r.free_bytes, 0)::HUGEINT + reserved_bytes - allocated_bytes >= r.size_bytes,
            'fragmentation', 'capacity'
        ) AS cause,
        coalesce(s.call_site, '(no Python frame)') AS call_site,
        l.at_ns,
        (
            SELECT count(*) FROM _snapshot_steps AS later
            WHERE later.trace_id = l.trace_id AND later.device = l.device AND later.record_id > l.event_id
        ) AS later_steps,
        s.frames, l.trace_id, l.event_id
    FROM (FROM _snapshot_levels WHERE change_bytes IS NULL) AS l
    INNER JOIN (FROM allocator_records WHERE action = 'oom') AS r ON l.trace_id = r.trace_id AND l.event_id = r.record_id
    LEFT JOIN _snapshot_stacks AS s ON r.trace_id = s.trace_id AND r.stack_id = s.stack_id
)

SELECT failures.*
FROM failures
INNER JOIN _snapshot_order AS o USING (run, rank, trace_id)
QUALIFY at_ns IS NULL OR snapshot = max(snapshot) OVER (PARTITION BY run, rank, device, at_ns, requested_bytes)
ORDER BY run, rank, snapshot, event_id;
