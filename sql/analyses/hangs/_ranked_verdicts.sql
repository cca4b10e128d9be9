-- summary: Verdicts of every kind by their `place`: which are root causes, and their `suspects` and
--   `victims` once those of the others are taken out.
-- scope: run
-- grain: run, place
WITH found AS (
    SELECT
        *,
        culprit_ranks || suspect_ranks AS named_ranks,
        CASE
            WHEN ends_with(verdict, 'mismatch') THEN 1
            WHEN verdict IN ('stalled_device', 'missing_rank') THEN 2
            WHEN verdict = 'circular_wait' THEN 3
            WHEN verdict = 'missing_dump' THEN 4
            ELSE 5
        END AS precedence
    FROM (FROM _mismatch_verdicts UNION ALL BY NAME FROM _wait_verdicts)
),

ordered AS (
    SELECT
        *,
        row_number() OVER in_order AS place,
        CASE
            WHEN place = 1 THEN true
            WHEN precedence > 2 THEN false
            ELSE NOT list_has_any(named_ranks, flatten(list(named_ranks) OVER (
                in_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            )))
        END AS is_root_cause,
        -- With a culprit in sight, ranks without a dump are unverified rather than a verdict.
        flatten(list(named_ranks) FILTER (verdict = 'missing_dump') OVER (PARTITION BY run))
            AS unverified_ranks
    FROM found
    WINDOW in_order AS (
        PARTITION BY run ORDER BY precedence, len(culprit_ranks) = 0, created_at_ns, verdict, group_id
    )
),

kept AS (
    SELECT
        *,
        flatten(list(named_ranks) FILTER (is_root_cause) OVER (PARTITION BY run)) AS root_ranks,
        flatten(list(waiting_ranks) FILTER (NOT is_root_cause) OVER (PARTITION BY run))
            AS also_waiting
    FROM ordered
)

SELECT
    * EXCLUDE (suspect_ranks),
    _sorted_set(list_filter(
        suspect_ranks || if(place = 1, coalesce(unverified_ranks, []), []),
        lambda r: NOT list_contains(culprit_ranks, r)
    )) AS suspects,
    _sorted_set(list_filter(
        waiting_ranks || if(place = 1, coalesce(also_waiting, []), []),
        lambda r: NOT list_contains(named_ranks || root_ranks || coalesce(unverified_ranks, []), r)
    )) AS victims
FROM kept
WHERE is_root_cause OR verdict <> 'missing_dump';
