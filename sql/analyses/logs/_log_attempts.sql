-- summary: `_log_ranks`, with the attempt that each message is of, and whether that is the one to judge.
-- scope: run
-- requires: log
WITH history AS (
    SELECT
        *,
        second - waited_ns // 1000000000 AS waiting_since,
        kind IN ('timeout', 'teardown') OR (kind = 'error' AND is_uncaught) AS is_failure,
        max(record_id) FILTER (is_failure) OVER own AS own_failure_id,
        -- A rank that the launcher ended is gone too, though it never failed.
        max(second) FILTER (is_failure OR kind = 'ended') OVER own AS own_failure_second,
        max(record_id) FILTER (kind IN ('teardown', 'ended')) OVER own AS own_teardown_id,
        max(record_id) FILTER (kind IN ('teardown', 'ended') OR _is_exit(kind)) OVER earlier AS death_id,
        max(record_id) FILTER (kind IN ('exit', 'first_exit')) OVER earlier AS exit_id,
        -- torchrun ends with a summary of the exit that made it give up. After any other, it restarted.
        starts_with(message, 'failed (')
        AND NOT bool_or(kind = 'first_exit') OVER (PARTITION BY run, trace_id, pid)
        AND record_id < max(record_id) FILTER (starts_with(message, 'failed (')) OVER (PARTITION BY run, trace_id)
        AND bool_or(kind = 'first_exit') OVER (PARTITION BY run, trace_id) AS is_retried,
        max(second) FILTER (_is_exit(kind)) OVER earlier AS exit_second,
        max(record_id) FILTER (_is_opening_line(kind)) OVER own AS own_opening_id,
        record_id < max(record_id) FILTER (is_failure OR (kind = 'first_exit' AND exit_code = -9)) OVER (PARTITION BY run, trace_id, rank)
            AS fails_later,
        lag(record_id) OVER (PARTITION BY run, trace_id, rank, kind, message ORDER BY record_id) AS same_id,
        -- Each torchrun prints one summary, and is known by its first rank. In a container, pids come again.
        if(
            kind = 'first_exit' AND rank IS NOT NULL,
            count(DISTINCT (pid, second)) OVER (PARTITION BY run, trace_id, kind, rank - local_rank ORDER BY record_id), NULL
        ) AS launch
    FROM _log_ranks
    WINDOW
        earlier AS (PARTITION BY run, trace_id ORDER BY record_id ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW),
        own AS (PARTITION BY run, trace_id, rank ORDER BY record_id ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW)
),

launches AS (
    SELECT
        run, trace_id, launch, max(record_id) AS summary_id, arg_max(pid, record_id) AS summary_pid, max(second) AS end_second,
        lead(max(record_id)) OVER in_order AS next_id, lead(min(second)) OVER in_order AS next_second
    FROM history
    WHERE launch IS NOT NULL
    GROUP BY run, trace_id, launch
    WINDOW in_order AS (PARTITION BY run, trace_id ORDER BY launch)
),

-- Runs that were appended to one file. With `@record`, a summary goes on with its process's traceback,
-- and a collector of logs can deliver older lines after it.
launch_ends AS (
    SELECT run, trace_id, max(record_id) AS record_id, true AS ends_launch
    FROM (FROM launches WHERE next_id IS NOT NULL) AS l
    INNER JOIN history USING (run, trace_id)
    WHERE record_id = summary_id OR record_id < next_id AND coalesce(
        second <= end_second AND (end_second < next_second OR pid = summary_pid), pid = summary_pid
    )
    GROUP BY run, trace_id, l.launch
),

-- A rank is back when it starts again, or when it waits again after it was gone.
signs AS (
    SELECT
        *,
        _is_opening_line(kind) AND rank IS NOT NULL AND own_failure_id > coalesce(same_id, -1) AS follows_own_failure,
        -- Buffered output can bring a rank's first line after its traceback. Then it fails no more, and those that time out began before.
        bool_or(follows_own_failure AND (fails_later OR own_failure_id < waiter_opening_id)) OVER (PARTITION BY run) AS has_gone_on,
        coalesce(CASE
            WHEN _is_opening_line(kind)
                THEN death_id > same_id OR (follows_own_failure AND (has_gone_on OR coalesce(same_id, death_id) IS NOT NULL))
            WHEN kind = 'timeout' AND rank IS NOT NULL AND NOT is_rank_inferred
                THEN coalesce(waiting_since > own_failure_second, exit_id > own_teardown_id)
            WHEN kind = 'timeout' THEN waiting_since > own_failure_second
            ELSE kind = 'ended' AND contains(message, 'restart')
        END, false) AS is_sign
    FROM history
    LEFT JOIN launch_ends USING (run, trace_id, record_id)
    LEFT JOIN (
        SELECT run, trace_id, max(coalesce(own_opening_id, if(kind = 'timeout', record_id, NULL))) AS waiter_opening_id
        FROM history
        WHERE kind = 'timeout' OR (is_failure AND _ends_a_wait(message))
        GROUP BY ALL
    ) USING (run, trace_id)
),

openings AS (
    SELECT
        *,
        max(record_id) FILTER (is_sign) OVER own AS sign_id,
        -- Several signs of one restart count once.
        is_sign AND coalesce(
            greatest(if(_is_opening_line(kind), death_id, own_teardown_id), own_failure_id) > sign_id,
            sign_id IS NULL OR kind = 'ended'
        ) AS is_opening
    FROM signs
    WINDOW own AS (PARTITION BY run, trace_id, rank ORDER BY record_id ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW)
),

counted AS (
    SELECT
        *,
        1 + count(*) FILTER (is_opening) OVER (own ORDER BY record_id) AS own_attempt,
        rank IS NOT NULL AND own_attempt <= count(*) FILTER (is_opening) OVER own AS is_followed
    FROM openings
    WINDOW own AS (PARTITION BY run, trace_id, rank)
),

numbered AS (
    SELECT
        *,
        -- torchrun's folders count from 0.
        try_cast(regexp_extract(path, '.*[/!]attempt_(\d{1,6})/', 1) AS INTEGER) AS folder,
        coalesce(folder, 0) + greatest(
            if(is_followed, own_attempt, max(own_attempt) OVER so_far),
            1 + count(*) FILTER (is_retried) OVER so_far - coalesce(is_retried, false)::INTEGER + greatest(
                -- Where nodes' logs are joined, the next one's banner follows a death too, but is older.
                count(*) FILTER (kind = 'launcher' AND death_id > coalesce(same_id, -1) AND second >= exit_second) OVER so_far,
                -- A rank's last words can trail the summary without a time, but come before its next start.
                if(kind = 'teardown' AND is_followed, 0, count(ends_launch) OVER so_far - coalesce(ends_launch, false)::INTEGER)
            )
        ) AS attempt
    FROM counted
    WINDOW so_far AS (PARTITION BY run, trace_id ORDER BY record_id)
),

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
