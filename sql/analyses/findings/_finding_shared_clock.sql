-- summary: Ranks of one host whose calls end far apart. That is taken for an offset, though they
--   should have one clock.
-- scope: run
-- requires: rows of clock_offsets_v1 WHERE offset_ns <> 0
-- grain: run, code, title
WITH apart AS (
    SELECT
        run, rank, uncertainty_ns,
        offset_ns - min(offset_ns) OVER (PARTITION BY run, capture, first_rank, host) AS late_ns
    FROM clock_offsets_v1
    INNER JOIN traces_v1 USING (run, capture, rank)
    WHERE host IS NOT NULL AND first_rank IS NOT NULL AND NOT _has_relative_times(format)
)

SELECT
    run, 'data_gap' AS code, 'note' AS severity,
    'Collectives end ' || _duration(max(late_ns)) || ' later on ' || _ranks_text(_sorted_set(list(rank)))
    || ' than on another rank of the same host. That is read as a clock''s offset, but may be slow work at their end'
        AS title,
    _sorted_set(list(rank)) AS ranks,
    'If these ranks share a clock, the time is theirs and not the network''s. Look at what runs as a '
    || 'collective completes there, such as a communication hook.' AS advice,
    _evidence('clock_offsets', run, '') AS evidence_sql
FROM apart
INNER JOIN (SELECT run, median(duration_ns) AS step_ns FROM _chosen_steps GROUP BY run) USING (run)
-- No call can be late by more than a step.
WHERE late_ns BETWEEN greatest(step_ns / 10, 10 * uncertainty_ns) AND step_ns
GROUP BY run;
