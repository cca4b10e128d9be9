-- summary: Jobs that were told to stop while their logs show no rank failing or timing out.
-- scope: run
-- requires: log
-- grain: run
-- column: run VARCHAR Run name.
-- column: ending VARCHAR The line that says so.
-- column: ended_s BIGINT Its time, as `clock_s`.
SELECT
    run,
    arg_min(quotation, (clock_s, path, record_id)) FILTER (_is_cancellation(kind, message)) AS ending,
    min(clock_s) FILTER (_is_cancellation(kind, message)) AS ended_s
FROM _judged_log
GROUP BY run
HAVING ending IS NOT NULL AND NOT bool_or(
    _is_from_watchdog(kind) OR kind = 'alarm'
    OR (NOT follows_cancellation AND (_tells_of_death(kind, exit_code, message) OR is_uncaught) IS true)
    OR (kind = 'error' AND _tells_of_time_out(message))
);
