-- summary: For each verdict, the first of its ranks whose snapshot shows a failed allocation, with no step after it,
--   in the time that the dumps cover.
-- scope: run
-- requires: snapshot
-- grain: run, place
-- column: run VARCHAR Run name.
-- column: place BIGINT As in `_ranked_verdicts`.
-- column: memory_hint VARCHAR In words.
WITH covered AS (
    SELECT
        run, count(*) AS ranks,
        min(start_ns) FILTER (status = 'present') AS start_ns,
        max(end_ns) FILTER (status = 'present') + _least_restart_ns() AS end_ns
    FROM dumps_v1
    GROUP BY run
),

-- What every rank meets, as in a search for the largest batch, sets none apart.
failures AS (
    SELECT run, rank, at_ns, requested_bytes, call_site
    FROM _last_failures
    INNER JOIN covered USING (run)
    ANTI JOIN (SELECT trace_id FROM sources SEMI JOIN (FROM problems WHERE code = 'rank_assigned') USING (run, path)) USING (trace_id)
    WHERE at_ns BETWEEN start_ns AND end_ns AND NOT was_caught
    QUALIFY count(DISTINCT rank) OVER (PARTITION BY run) < ranks
)

SELECT DISTINCT ON (run, place)
    run, place,
    'Rank ' || rank || ' ran out of memory, asking for ' || _size(requested_bytes) || ' at ' || _short_site(call_site)
    || ', which may be the cause: a rank that dies of that, or skips its batch, leaves its peers waiting. '
    || '`tracelake show findings` says what held the memory.' AS memory_hint
FROM _ranked_verdicts
INNER JOIN failures USING (run)
WHERE list_contains(named_ranks, rank) AND verdict <> 'crashed_rank'
ORDER BY run, place, at_ns, rank;
