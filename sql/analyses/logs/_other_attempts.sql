-- summary: What the logs show of a job's attempts before and after the one that is judged.
-- scope: run
-- requires: log
-- grain: run
-- column: run VARCHAR Run name.
-- column: before VARCHAR How an earlier one failed, if not in the same way, as a sentence.
-- column: went_on BOOLEAN Whether a later one started, and did not fail.
-- column: after VARCHAR What became of later ones, as a sentence.
WITH placed AS (
    SELECT
        *,
        attempt > max(attempt) FILTER (is_judged) OVER (PARTITION BY run, trace_id) AS follows_in_file,
        attempt > max(attempt) FILTER (is_judged) OVER (PARTITION BY run) AS follows,
        bool_or(is_judged) OVER (PARTITION BY run, rank, if(_is_exit(kind), exit_code::VARCHAR, message)) AS recurs
    FROM _log_messages
),

told AS (
    SELECT
        run,
        arg_min(
            coalesce('rank ' || rank, 'a rank') || if(kind = 'error', ' raised ' || rtrim(message, '.!'), ' died of ' || _crash_signal(exit_code, message)),
            (attempt, kind <> 'error', path, line)
        ) FILTER (NOT (recurs OR follows) AND is_uncaught IS NOT false AND _is_own_failure(kind, exit_code, message)) AS first_failure,
        arg_max(rtrim(message, '.!'), (attempt, path, line)) FILTER (follows AND _fails_to_connect(kind, message)) AS false_start,
        bool_or(follows_in_file AND (_is_opening_line(kind) OR kind = 'launcher')) AS has_restarted
    FROM placed
    WHERE NOT is_judged
    GROUP BY run
)

SELECT
    run,
    'In an earlier attempt, ' || first_failure || '.' AS before,
    has_restarted AND false_start IS NULL AS went_on,
    if(
        went_on, 'The job seems to have started again after this, and the logs show no later failure.',
        'A restart then failed to connect its ranks: ' || false_start || '.'
    ) AS after
FROM told;
