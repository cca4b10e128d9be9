-- summary: `_log_ranks`, with the failures, exits and starts that came before each message, and whether it is
--   the last of a launch that another follows.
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
)

FROM history LEFT JOIN launch_ends USING (run, trace_id, record_id);
