-- summary: Calls of modules that have never led to a backward pass, and whose tensors a device still holds at its last failure.
-- scope: rank
-- requires: snapshot
-- grain: run, trace_id, device
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The snapshot.
-- column: device INTEGER GPU index on that rank's host.
-- column: passes BIGINT How many of them, apart from the last, have left tensors.
-- column: kept_bytes DOUBLE The size of those.
WITH made AS (
    SELECT
        run, rank, trace_id, device, born_id, size_bytes, stack_id, part, coalesce(died_id > failure_id, true) AS is_held,
        lag(part) OVER (own ORDER BY born_id) IS DISTINCT FROM part AS opens,
        max(born_id) FILTER (stack_id IS NULL OR part IN ('backward', 'optimizer')) OVER own AS trained_id
    FROM _lifetimes
    INNER JOIN (SELECT trace_id, device, max(event_id) AS failure_id FROM oom_events_v1 GROUP BY ALL) USING (trace_id, device)
    LEFT JOIN (SELECT trace_id, stack_id, part FROM _snapshot_stacks) USING (trace_id, stack_id)
    WHERE born_id BETWEEN 0 AND failure_id
    WINDOW own AS (PARTITION BY trace_id, device)
),

untrained AS (
    FROM made
    WHERE part = 'module'
    QUALIFY coalesce(min(born_id) OVER (PARTITION BY trace_id, device, stack_id) > trained_id, true)
),

numbered AS (SELECT *, sum(opens::INTEGER) OVER (PARTITION BY trace_id, device ORDER BY born_id) AS pass FROM untrained)

SELECT run, rank, trace_id, device, count(DISTINCT pass) AS passes, sum(size_bytes)::DOUBLE AS kept_bytes
FROM (FROM numbered QUALIFY is_held AND pass < max(pass) OVER (PARTITION BY trace_id, device))
GROUP BY ALL
HAVING passes >= 2;
