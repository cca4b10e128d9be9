-- summary: Where a device with a failed allocation has memory that is reserved but unused, and how its allocator is set.
-- scope: rank
-- requires: snapshot
-- grain: run, trace_id, device
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The snapshot.
-- column: device INTEGER GPU index on that rank's host.
-- column: is_expandable BOOLEAN Whether it has expandable segments.
-- column: limits_splits BOOLEAN Whether `max_split_size_mb` is set.
-- column: pools BIGINT Its private pools.
-- column: pooled_bytes DOUBLE Free blocks in those.
-- column: rounded_bytes DOUBLE What blocks have beyond their requests, if `roundup_power2_divisions` is set.
-- column: unreleased_bytes DOUBLE Whole free segments of the default pool, and frees that wait for a stream. The allocator takes
--   these back before it fails, except during a graph's capture. NULL if the history goes on after the failure.
WITH blocks AS (
    SELECT *, bool_and(state = 'inactive') OVER (PARTITION BY trace_id, device, segment_address) AS is_segment_free
    FROM allocator_blocks
    SEMI JOIN _failure_points USING (trace_id, device)
),

histories AS (
    SELECT trace_id, device, arg_max(action, record_id) = 'oom' AS ends_in_failure
    FROM allocator_records
    WHERE action = 'oom' OR starts_with(action, 'free')
    GROUP BY ALL
)

SELECT
    run, rank, trace_id, device,
    bool_or(is_expandable) OR any_value(stated ->> 'expandable_segments') = 'true' AS is_expandable,
    any_value(try_cast(stated ->> 'max_split_size' AS BIGINT)) > 0 AS limits_splits,
    count(DISTINCT pool) FILTER (pool <> '0,0') AS pools,
    sum(size_bytes::DOUBLE) FILTER (pool <> '0,0' AND state = 'inactive') AS pooled_bytes,
    sum(size_bytes::DOUBLE - requested_bytes) FILTER (
        state = 'active_allocated' AND regexp_matches(stated ->> 'roundup_power2_divisions', ': ?[1-9]')
    ) AS rounded_bytes,
    sum(size_bytes::DOUBLE) FILTER (
        ends_in_failure AND ((is_segment_free AND pool = '0,0') OR state IN ('active_pending_free', 'active_awaiting_free'))
    ) AS unreleased_bytes
FROM _failure_points
LEFT JOIN blocks USING (run, rank, trace_id, device)
LEFT JOIN histories USING (trace_id, device)
LEFT JOIN (SELECT trace_id, value AS stated FROM trace_metadata WHERE key = 'allocator_settings') USING (trace_id)
GROUP BY run, rank, trace_id, device;
