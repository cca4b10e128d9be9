-- summary: For the steps of each bout of prefill: whether requests ran on through the pause before
--   it, or NULL if the next step does not tell. They did if more decode afterwards than were admitted, and then through the whole bout. A prompt
--   that is cut into chunks is in several steps, all but the last of them full; prompts of one length all are.
CREATE MACRO _prefill_bouts(steps) AS TABLE
SELECT
    run, capture, list(step ORDER BY step) AS bout_steps,
    arg_max_null(next_size, step) AS resumed,
    sum(batch_size) AS most_admitted,
    most_admitted - if(arg_max(is_full, step), 0, count(*) FILTER (is_full)) AS least_admitted,
    CASE arg_max_null(next_phase, step)
        WHEN 'decode' THEN resumed > most_admitted
            OR coalesce(resumed = arg_min_null(running, step) + least_admitted, false)
        WHEN 'mixed' THEN nullif(resumed - 1 > most_admitted, true)
    END AS had_requests
FROM (
    SELECT
        *,
        count(*) FILTER (phase <> 'prefill') OVER in_order AS bout,
        lead(phase) OVER in_order AS next_phase,
        lead(batch_size) OVER in_order AS next_size,
        lag(if(phase = 'decode', batch_size, NULL)) OVER in_order AS running,
        tokens = max(tokens) OVER (PARTITION BY run) AS is_full
    FROM query_table(steps)
    WHERE phase IS NOT NULL
    WINDOW in_order AS (PARTITION BY run, capture ORDER BY step)
)
WHERE phase = 'prefill'
GROUP BY run, capture, bout;

CREATE MACRO _admissions(steps) AS TABLE
SELECT run, capture, unnest(if(had_requests, bout_steps, bout_steps[:1])) AS step, had_requests
FROM _prefill_bouts(steps);
