-- summary: What the earlier calls of ranks that never arrived, or that wait in a circle, suggest.
-- scope: run
-- requires: dump
-- grain: run, verdict
-- column: run VARCHAR Run name.
-- column: verdict VARCHAR Always `missing_rank`.
-- column: absence_hint VARCHAR In words.
WITH absent AS MATERIALIZED (
    SELECT run, verdict, group_id, seq, len(culprit_ranks) > 0 AS is_decided, unnest(culprit_ranks || suspect_ranks) AS rank
    FROM _wait_verdicts
    WHERE verdict = 'missing_rank'
),

transferring AS (
    SELECT run, verdict, list(rank ORDER BY rank) AS ranks
    FROM absent
    ANTI JOIN _dump_blocks USING (run, rank)
    SEMI JOIN _hidden_transfers USING (run, rank)
    GROUP BY ALL
),

skips AS (
    SELECT run, verdict, min(skip) AS skip
    FROM absent
    INNER JOIN (SELECT run, group_id, ranks[1] AS rank, skip FROM _dispute_histories) USING (run, group_id, rank)
    WHERE is_decided
    GROUP BY ALL
),

lone_waits AS (
    SELECT run, verdict, b.rank, b.record_id, b.stack_id
    FROM (SELECT run, verdict, group_id, seq FROM absent GROUP BY ALL HAVING count(*) = 1)
    INNER JOIN (FROM _dump_blocks QUALIFY count(*) OVER (PARTITION BY run) = 1) AS b USING (run, group_id, seq)
    SEMI JOIN (SELECT run FROM _parties GROUP BY run HAVING count(*) = 2) USING (run)
    WHERE b.stack_id IS NOT NULL AND b.seq > 1
),

first_calls AS (
    SELECT w.run, w.verdict, w.rank
    FROM lone_waits AS w
    INNER JOIN _dump_calls AS c USING (run, rank, stack_id)
    GROUP BY w.run, w.verdict, w.rank, w.record_id
    HAVING min(c.record_id) = w.record_id
)

SELECT
    run, verdict,
    coalesce(
        skip,
        'Gloo counted sends or receives of ' || _ranks_text(transferring.ranks) || ', but records none. A rank that '
        || 'waits in one looks stuck, though its peer is at fault. Its log or its Python stack tells which.',
        'Only rank ' || first_calls.rank || ' waits, at a call site that is new in its dump. If that call is meant '
        || 'for no other rank, the fault is rank ' || first_calls.rank || '''s.'
    ) AS absence_hint
FROM transferring
FULL JOIN skips USING (run, verdict)
FULL JOIN first_calls USING (run, verdict)
UNION ALL
SELECT
    run, verdict,
    'Several ranks went on to another call in the same way as ' || _ranks_text(moved) || '. So '
    || _ranks_text(list_filter(suspect_ranks, lambda r: NOT list_contains(moved, r))) || ' may have made a call too many, or had more batches.'
FROM _wait_verdicts
INNER JOIN (SELECT run, _sorted_set(list(rank)) AS moved FROM _order_breakers GROUP BY run HAVING bool_and(is_shared)) USING (run)
WHERE verdict = 'circular_wait' AND NOT list_has_all(moved, suspect_ranks);
