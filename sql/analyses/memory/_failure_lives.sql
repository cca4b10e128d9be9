-- summary: The allocations that a device's history shows before its last failure.
-- scope: rank
-- requires: snapshot
-- grain: run, trace_id, device, born_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The snapshot.
-- column: device INTEGER GPU index on that rank's host.
-- column: born_id BIGINT The record that made it.
-- column: freed_id BIGINT The record that freed it; NULL if it was held at the failure.
-- column: size_bytes BIGINT As requested.
-- column: stack_id VARCHAR Where it was made.
-- column: call_site VARCHAR That stack's.
-- column: part VARCHAR As in `_snapshot_stacks`.
-- column: trained_id BIGINT The device's last allocation in a backward pass or an optimizer.
SELECT
    run, rank, trace_id, device, born_id, if(died_id <= failure_id, died_id, NULL) AS freed_id, size_bytes, stack_id, call_site, part,
    max(born_id) FILTER (stack_id IS NULL OR part IN ('backward', 'optimizer')) OVER (PARTITION BY trace_id, device) AS trained_id
FROM _lifetimes
INNER JOIN _failure_points USING (run, rank, trace_id, device)
LEFT JOIN (SELECT trace_id, stack_id, part FROM _snapshot_stacks) USING (trace_id, stack_id)
WHERE born_id BETWEEN 0 AND failure_id;
