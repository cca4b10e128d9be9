-- summary: Each device's last failed allocation in a snapshot.
-- scope: rank
-- requires: snapshot
-- grain: run, trace_id, device
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The snapshot.
-- column: device INTEGER GPU index on that rank's host.
-- column: failure_id BIGINT Its `record_id` in `allocator_records`.
SELECT run, rank, trace_id, device, max(event_id) AS failure_id FROM oom_events_v1 GROUP BY ALL;
