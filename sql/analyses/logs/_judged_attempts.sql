-- summary: `_log_ranks`, with the attempt that each message is of, and whether that is the one to judge.
-- scope: run
-- requires: log
WITH numbered AS MATERIALIZED (FROM _log_attempts),

-- Attempts can also lie in separate files. Then only the clock tells them apart.
restarts AS (
    SELECT run, max(waiting_since) AS restart_second
    FROM (
        SELECT *, min(second) FILTER (is_failure OR _is_exit(kind)) OVER (PARTITION BY run, rank) AS first_failure
        FROM numbered
        WHERE rank IS NOT NULL
    )
    WHERE kind = 'timeout' AND (waiting_since > first_failure + _log_clock_seconds() OR attempt > 1)
    GROUP BY run
),

dated AS (
    SELECT
        *,
        coalesce(
            max(second) FILTER (_is_from_watchdog(kind)) OVER part < restart_second,
            -- A crash is logged about when the others begin to wait for it.
            max(second) FILTER (_is_exit(kind)) OVER part < restart_second - _time_out_spread_seconds(),
            false
        ) OR coalesce(_is_from_watchdog(kind) AND second < restart_second, false) AS is_outdated
    FROM numbered
    LEFT JOIN restarts USING (run)
    WINDOW part AS (PARTITION BY run, trace_id, attempt)
),

failed AS (
    SELECT
        run, attempt,
        coalesce(min(second) FILTER (kind = 'launcher'), lag(max(second)) OVER (PARTITION BY run ORDER BY attempt)) AS start_second,
        bool_or(_fails_to_connect(kind, message))
        AND NOT bool_or(kind = 'timeout' OR _is_own_failure(kind, exit_code, message))
        AND (max(second) - start_second > _longest_start_seconds()) IS NOT true AS is_false_start,
        bool_or(_is_cancellation(kind, message)) AS was_stopped
    FROM dated
    WHERE NOT is_outdated
    GROUP BY run, attempt
    HAVING bool_or(is_failure OR _is_exit(kind))
),

-- A restart often trips over what the failure before it left, such as addresses in the store.
chosen AS (
    SELECT
        run,
        coalesce(arg_max_null(if(was_stopped, NULL, attempt), attempt) FILTER (NOT is_false_start), max(attempt)) AS attempt
    FROM failed
    GROUP BY run
),

judged AS (SELECT d.*, coalesce(c.attempt, 1) AS last_failed FROM dated AS d LEFT JOIN chosen AS c USING (run))

SELECT
    run, trace_id, record_id, path, line, kind, message, logged_time, second, waiting_since, rank,
    is_rank_inferred, task, local_rank, pid, host, repeats, member, process_group, group_description,
    local_group_id, seq, op, input_elements, output_elements, waited_ns, last_enqueued, last_completed,
    world_size, exit_code, is_uncaught,
    attempt::INTEGER AS attempt,
    NOT is_outdated AND attempt = if(
        folder IS NULL, least(last_failed, max(attempt) OVER (PARTITION BY run, trace_id)), last_failed
    ) AS is_judged
FROM judged;
