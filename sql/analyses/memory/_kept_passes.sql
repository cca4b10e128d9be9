-- summary: Calls of the model since the last backward pass, whose tensors a device still holds at its last failure.
-- scope: run
-- requires: snapshot
-- grain: run, trace_id, device
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The snapshot.
-- column: device INTEGER GPU index on that rank's host.
-- column: passes BIGINT How many of them, apart from the last, have left tensors.
-- column: kept_bytes HUGEINT The size of those.
WITH made AS (
    SELECT
        run, trace_id, device, born_id, size_bytes, part, coalesce(died_id > event_id, true) AS is_held,
        lag(part) OVER (own ORDER BY born_id) IS DISTINCT FROM part AS opens
    FROM _lifetimes
    INNER JOIN (SELECT trace_id, device, event_id FROM _last_failures) USING (trace_id, device)
    LEFT JOIN (SELECT trace_id, stack_id, part FROM _snapshot_stacks) USING (trace_id, stack_id)
    WHERE born_id BETWEEN 0 AND event_id
    WINDOW own AS (PARTITION BY trace_id, device)
    QUALIFY part = 'module' AND coalesce(born_id > max(born_id) FILTER (stack_id IS NULL OR part IN ('backward', 'optimizer')) OVER own, true)
),

numbered AS (SELECT *, sum(opens::INTEGER) OVER (PARTITION BY trace_id, device ORDER BY born_id) AS pass FROM made)

SELECT run, trace_id, device, count(DISTINCT pass) AS passes, sum(size_bytes) AS kept_bytes
FROM (FROM numbered QUALIFY is_held AND pass < max(pass) OVER (PARTITION BY trace_id, device))
GROUP BY ALL
HAVING passes >= 2;
