-- summary: The lines of the logs that bear out each verdict: of the first ranks named, and of a peer.
-- scope: run
-- requires: log
-- grain: run, place
-- column: run VARCHAR Run name.
-- column: place BIGINT As in `_ranked_verdicts`.
-- column: evidence VARCHAR[] As in `hang_verdicts`.
WITH verdicts AS MATERIALIZED (FROM _ranked_verdicts),

lines AS (
    SELECT run, rank, quotation, NULL AS group_id, if(is_fatal, 0, 4) AS weight FROM _log_crashes
    UNION ALL
    SELECT run, rank, quotation, group_id, 2 FROM _log_waits
    UNION ALL
    SELECT run, rank, quotation, NULL, 3 FROM _judged_log WHERE kind IN ('dump_signal', 'stuck_watchdog')
),

chosen AS (
    SELECT run, place, group_id, unnest(named_ranks) AS rank, true AS is_named FROM verdicts
    UNION ALL
    SELECT run, place, group_id, unnest(victims), false FROM verdicts
),

best AS (
    SELECT DISTINCT ON (run, place, rank)
        run, place, rank, is_named, quotation,
        if(lines.group_id = chosen.group_id, 1, weight) AS fit
    FROM chosen
    INNER JOIN lines USING (run, rank)
    WHERE is_named OR weight = 2
    ORDER BY run, place, rank, fit, quotation
),

quoted AS (
    SELECT *
    FROM best
    QUALIFY row_number() OVER (PARTITION BY run, place, is_named ORDER BY fit, rank) <= if(is_named, 3, 1)
)

SELECT run, place, list(concat('rank ', rank, ', ', quotation) ORDER BY NOT is_named, fit, rank) AS evidence
FROM quoted
GROUP BY ALL;
