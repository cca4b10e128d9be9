-- summary: How much of the job its logs cover.
-- scope: run
-- requires: log
WITH messages AS (
    SELECT
        *,
        cause <> 'ended' AS is_error,
        -- An ending and an error are quoted together, so both should be of one node.
        NOT bool_or(is_error AND cause <> 'peer') OVER (PARTITION BY run, path) AS is_of_victims
    FROM _judged_log
),

totals AS (SELECT run, count(DISTINCT trace_id) AS files, count(*) FILTER (NOT is_judged) AS left_out FROM _log_messages GROUP BY run)

SELECT
    run, size, is_stated, files, left_out,
    count(DISTINCT rank) AS heard,
    -- For when there is no verdict.
    arg_min(message, (is_of_victims AND kind <> 'stuck_watchdog' AND _crash_signal(exit_code, message) IS NULL, path, line)) FILTER (
        kind IN ('stuck_watchdog', 'host_memory') OR _is_exit(kind) OR _is_cancellation(kind, message)
    ) AS first_ending,
    _sorted_set(list(rank) FILTER (kind = 'stuck_watchdog')) AS stuck_ranks,
    bool_or(_is_by_scheduler(message) OR _tells_of_lost_node(message)) AS is_ended_outside,
    coalesce(
        arg_min(message, (cause = 'peer', NOT contains(message, ' '), path, line)) FILTER (is_error),
        arg_max(message, (path, line)) FILTER (kind = 'alarm')
    ) AS first_error,
    _numbers_by_node(first_ending) OR _numbers_by_node(first_error) AS is_numbered_by_node
FROM totals
LEFT JOIN messages USING (run)
INNER JOIN _log_world USING (run)
GROUP BY ALL;
