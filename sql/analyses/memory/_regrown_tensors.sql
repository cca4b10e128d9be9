-- summary: The largest tensor that a device holds at its last failure, if it has replaced a smaller one from the same
--   place five times running, with no training in between, as `torch.cat` onto earlier results does.
-- scope: rank
-- requires: snapshot
-- grain: run, trace_id, device
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The snapshot.
-- column: device INTEGER GPU index on that rank's host.
-- column: regrown_site VARCHAR Its call site.
-- column: regrown_bytes BIGINT Its size.
WITH made AS MATERIALIZED (FROM _failure_lives),

largest AS (
    SELECT DISTINCT ON (trace_id, device) trace_id, device, stack_id, born_id AS last_id
    FROM made
    WHERE freed_id IS NULL
    ORDER BY trace_id, device, size_bytes DESC, born_id DESC
),

latest AS (
    SELECT *, size_bytes > lag(size_bytes) OVER own AND lag(freed_id) OVER own >= born_id AS replaces
    FROM made
    INNER JOIN largest USING (trace_id, device, stack_id)
    WHERE born_id <= last_id
    WINDOW own AS (PARTITION BY trace_id, device ORDER BY born_id)
    QUALIFY row_number() OVER (PARTITION BY trace_id, device ORDER BY born_id DESC) <= 5
)

SELECT run, rank, trace_id, device, any_value(call_site) AS regrown_site, max(size_bytes) AS regrown_bytes
FROM latest
GROUP BY run, rank, trace_id, device, trained_id
HAVING count(*) FILTER (replaces) = 5 AND coalesce(min(born_id) > trained_id, true);
