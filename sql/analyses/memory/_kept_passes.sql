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
-- column: keeps_graphs BOOLEAN Whether each left more than the few that a module returns.
WITH made AS (
    SELECT *, lag(part) OVER (PARTITION BY trace_id, device ORDER BY born_id) IS DISTINCT FROM part AS opens FROM _failure_lives
),

untrained AS (
    FROM made
    WHERE part = 'module'
    QUALIFY coalesce(min(born_id) OVER (PARTITION BY trace_id, device, stack_id) > trained_id, true)
),

numbered AS (SELECT *, sum(opens::INTEGER) OVER (PARTITION BY trace_id, device ORDER BY born_id) AS pass FROM untrained),

placed AS (
    SELECT *, max(pass) OVER own AS last_pass, max(pass) OVER own_stack = last_pass AS is_called_again
    FROM numbered
    WINDOW own AS (PARTITION BY trace_id, device), own_stack AS (PARTITION BY trace_id, device, stack_id)
)

SELECT
    run, rank, trace_id, device,
    count(DISTINCT pass) AS passes, sum(size_bytes)::DOUBLE AS kept_bytes, count(*) > 4 * passes AS keeps_graphs
FROM placed
WHERE freed_id IS NULL AND pass < last_pass
GROUP BY run, rank, trace_id, device
-- A variable for the loss keeps one graph until the next is whole.
HAVING passes >= 2 OR (keeps_graphs AND bool_or(is_called_again AND trained_id IS NOT NULL));
