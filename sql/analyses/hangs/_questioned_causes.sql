-- summary: `_wait_causes`, merged by call, with what the dumps hold against each: ranks whose dump is
--   `outrun`, `unlisted` members that may be absent, those behind an `unconfirmed` last call, an
--   `extra_call` of the waiters, and the `next_rank` of a job that is larger than its dumps.
-- scope: run
-- requires: dump or log
WITH merged AS (
    SELECT
        run, verdict, call, group_id, process_group, seq, op, stack_id, waiting_ranks,
        created_at_ns,
        min(dead_end) AS dead_end,
        _sorted_set(flatten(list(ranks))) AS ranks,
        _sorted_set(flatten(list(breakers))) AS breakers,
        _sorted_set(flatten(list(upstream_ranks))) AS upstream_ranks,
        min(chain) AS chain
    FROM _wait_causes
    GROUP BY ALL
),

-- A rank that waits in such a group itself is no absent member of another.
unlisted AS (
    SELECT run, dead_end, list(rank ORDER BY rank) AS ranks
    FROM (
        SELECT run, dead_end, unnest(unlisted_ranks) AS rank
        FROM merged
        INNER JOIN _unlisted_members USING (run, group_id)
        WHERE verdict = 'all_arrived'
    )
    ANTI JOIN (FROM _blocks SEMI JOIN _unlisted_members USING (run, group_id)) USING (run, rank)
    GROUP BY ALL
),

unconfirmed AS (
    SELECT run, dead_end, _sorted_set(flatten(list(unlisted_ranks))) AS ranks
    FROM (SELECT run, dead_end, unnest(ranks) AS rank FROM merged WHERE verdict = 'missing_rank')
    INNER JOIN _unconfirmed_exits USING (run, rank)
    GROUP BY ALL
),

jobs AS (SELECT run, bool_and(has_only_logs) AS has_only_logs, max(rank) + 1 AS size FROM _parties GROUP BY run)

SELECT
    c.*,
    list_sort(list_intersect(c.ranks, outrun.ranks)) AS outrun,
    unlisted.ranks AS unlisted,
    unconfirmed.ranks AS unconfirmed,
    -- Where fewer are absent than wait, it is likelier that they skipped that call.
    if(c.verdict = 'missing_rank' AND len(c.ranks) >= len(c.waiting_ranks), waiters.extra, NULL) AS extra_call,
    -- A call needs two, so with no other member in sight the job is larger than its dumps.
    if(
        c.verdict = 'all_arrived' AND c.seq IS NOT NULL AND len(g.ranks) = 1 AND unlisted.ranks IS NULL
        AND g.members_from = 'inferred' AND NOT r.has_only_logs AND c.run NOT IN (FROM _sized_runs),
        r.size, NULL
    ) AS next_rank
FROM merged AS c
INNER JOIN jobs AS r USING (run)
LEFT JOIN _groups AS g USING (run, group_id)
LEFT JOIN (SELECT * RENAME (ranks AS waiting_ranks) FROM _dispute_histories) AS waiters USING (run, group_id, waiting_ranks)
LEFT JOIN (SELECT run, list(rank) AS ranks FROM _outrun_dumps GROUP BY run) AS outrun USING (run)
LEFT JOIN unlisted USING (run, dead_end)
LEFT JOIN unconfirmed USING (run, dead_end);
