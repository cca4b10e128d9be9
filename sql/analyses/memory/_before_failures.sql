-- summary: What a device's history shows before its last failed allocation.
-- scope: rank
-- requires: snapshot
-- grain: run, trace_id, device
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: device INTEGER GPU index on that rank's host.
-- column: most_reserved_bytes BIGINT The most that the allocator had held.
-- column: earlier_peak_bytes BIGINT The highest peak of the steps that ended, if two did.
WITH peaks AS (
    SELECT
        l.run, l.rank, l.trace_id, l.device, s.point,
        max(allocated_bytes) AS peak_bytes, max(reserved_bytes) AS reserved_bytes,
        point IS NOT NULL AND bool_and(change_bytes IS NOT NULL) AS has_ended
    FROM (SELECT * FROM _snapshot_levels INNER JOIN _failure_points USING (run, rank, trace_id, device) WHERE event_id <= failure_id) AS l
    ASOF LEFT JOIN _snapshot_steps AS s ON l.trace_id = s.trace_id AND l.device = s.device AND l.event_id >= s.record_id
    GROUP BY l.run, l.rank, l.trace_id, l.device, s.point
)

SELECT
    run, rank, trace_id, device,
    max(reserved_bytes) AS most_reserved_bytes,
    if(count(*) FILTER (has_ended) >= 2, max(peak_bytes) FILTER (has_ended), NULL) AS earlier_peak_bytes
FROM peaks
GROUP BY run, rank, trace_id, device;
