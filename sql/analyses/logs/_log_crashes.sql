-- summary: The ranks that failed of themselves, and not because another had.
-- scope: run
-- requires: log
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: cause VARCHAR As `_failure_kind` says, or `exit`.
-- column: what VARCHAR The failure in words.
-- column: quotation VARCHAR Its line.
-- column: clock_s BIGINT When, if the log says.
-- column: is_fatal BOOLEAN Whether it is known to have ended the rank, before any other timed out.
-- column: may_be_anothers BOOLEAN Whether the error names no rank, and stands beside those of victims.
-- column: has_rejoined BOOLEAN Whether it went on to wait as its peers did.
WITH messages AS MATERIALIZED (
    SELECT
        *,
        min(clock_s) FILTER (kind = 'timeout') OVER (PARTITION BY run) AS first_timeout_s,
        bool_or(kind = 'timeout') OVER earlier AS follows_timeout,
        -- A crash can set off the signal to dump, but not that of a rank that lived to answer it.
        bool_or(kind IN ('dump_signal', 'dump_notice')) OVER (PARTITION BY run, trace_id, rank ORDER BY record_id)
            AS follows_own_answer,
        bool_or(kind = 'dump_signal') OVER earlier AS follows_signal,
        bool_or(kind = 'stuck_watchdog') OVER earlier AS follows_stuck_watchdog,
        -- A traceback has no time, but the launcher soon reports the exit.
        min(clock_s) FILTER (_is_exit(kind)) OVER (PARTITION BY run, rank) AS exit_s,
        bool_or(kind = 'host_memory') OVER (PARTITION BY run, trace_id) AS lacks_host_memory
    FROM _judged_log
    WINDOW earlier AS (PARTITION BY run, trace_id ORDER BY record_id)
),

exits AS (
    SELECT DISTINCT ON (run, rank) *, _crash_signal(exit_code, message) AS signal
    FROM messages
    WHERE _is_exit(kind) AND rank IS NOT NULL
    ORDER BY run, rank, kind = 'task_exit', path, record_id
),

-- Before PyTorch 2.3, and under Hydra, a traceback does not say whose it is. Then it is the last before
-- the exit that no peer caused, unless a call timed out: a crash closes connections at once.
unsigned AS (
    SELECT DISTINCT ON (x.run, x.rank)
        e.* REPLACE (x.rank AS rank, x.exit_s AS exit_s),
        e.cause <> 'peer' AND bool_or(e.cause = 'peer') OVER (PARTITION BY x.run, x.rank) AS may_be_anothers
    FROM exits AS x
    INNER JOIN messages AS e
        ON x.run = e.run AND x.trace_id = e.trace_id AND e.record_id < x.record_id
        AND e.task IS NOT DISTINCT FROM x.task AND e.line > x.line - _traceback_lines()
    WHERE e.rank IS NULL AND e.cause <> 'ended' AND (x.exit_code > 0 OR (x.exit_code = -6 AND e.cause IN ('device', 'assertion')))
    ORDER BY
        x.run, x.rank,
        e.cause = 'peer' AND NOT bool_or(e.cause = 'peer' AND _tells_of_time_out(e.message)) OVER (PARTITION BY x.run, x.rank),
        e.record_id DESC
),

-- Of caught errors the last counts. Of a fatal chain it is the first, as the unwinding raises others.
errors AS (
    SELECT DISTINCT ON (run, rank)
        *, arg_max(message, record_id) FILTER (is_uncaught) OVER (PARTITION BY run, rank) AS last_message
    FROM (
        SELECT *, false AS may_be_anothers, false AS is_unsigned FROM messages AS e
        WHERE cause IS NOT NULL AND rank IS NOT NULL AND NOT EXISTS (
            -- An error of its own that was caught long before the exit was survived.
            FROM exits AS x
            WHERE e.is_uncaught IS NOT true AND NOT _may_be_of_a_peer(e.message)
                AND (x.run, x.rank, x.trace_id) = (e.run, e.rank, e.trace_id) AND x.line > e.line + _traceback_lines()
        )
        UNION ALL
        SELECT *, true FROM unsigned
    )
    ORDER BY run, rank, is_unsigned, NOT is_uncaught,
        is_uncaught AND NOT _is_own_cause(cause), if(is_uncaught, record_id, -record_id), path
),

-- A rank that gives up waiting exits like one that fails. faulthandler does so with status 1, at its first alarm.
given_up AS (
    SELECT x.run, x.rank
    FROM exits AS x
    INNER JOIN (FROM messages WHERE kind = 'alarm') AS a
        ON x.run = a.run AND x.trace_id = a.trace_id AND a.line BETWEEN x.line - _traceback_lines() AND x.line
        AND coalesce(a.rank = x.rank, true)
    INNER JOIN _log_world AS w ON x.run = w.run
    GROUP BY x.run, x.rank, x.exit_code, w.size
    HAVING bool_or(_is_from_gloo(a.message)) OR (x.exit_code = 1 AND count(*) <= if(count(a.rank) > 0, 1, w.size))
),

-- A crash closes gloo's connections at once. So beside a peer's time-out, a rank whose traceback was filtered
-- out may have timed out too.
may_have_timed_out AS (
    SELECT x.run, x.rank
    FROM exits AS x
    INNER JOIN (
        SELECT run, trace_id, min(record_id) AS record_id, min(coalesce(clock_s, exit_s)) AS timed_out_s
        FROM messages
        WHERE is_uncaught AND _is_from_gloo(message) AND _tells_of_time_out(message)
        GROUP BY run, trace_id
    ) AS t USING (run)
    WHERE x.exit_code = 1
        AND coalesce(x.clock_s >= timed_out_s - _time_out_spread_seconds(), t.trace_id <> x.trace_id OR t.record_id < x.record_id)
),

-- A rank that fails in a call as its peers do, while another is silent, may have got over its earlier error.
-- One that only cleans up usually calls a barrier. Other collectives have no `op`, and are not told apart.
rejoined AS (
    SELECT run, rank
    FROM (
        SELECT DISTINCT ON (run, rank) run, rank, op
        FROM messages
        WHERE is_uncaught AND _is_from_gloo(message) AND rank IS NOT NULL
        ORDER BY run, rank, path, record_id
    )
    INNER JOIN (SELECT run, count(DISTINCT rank) AS logged_ranks FROM messages GROUP BY run) USING (run)
    QUALIFY count(*) OVER (PARTITION BY run, op) > 1 AND count(*) OVER (PARTITION BY run) < logged_ranks
),

-- Where fatal tracebacks name their rank, one that does not was only logged, or came before the ranks had met.
signing AS (SELECT run FROM messages WHERE is_uncaught AND rank IS NOT NULL),

failures AS (
    SELECT
        run, rank, e.cause,
        if(
            is_unsigned,
            'exit status ' || x.exit_code || ', after '
            || if(run IN (FROM signing), 'this error, which names no rank and may be an earlier one that was handled: ', ''), ''
        ) || e.message
        || if(last_message <> e.message AND NOT ends_with(last_message, ':'), '; then ' || last_message, '') AS what,
        e.quotation, coalesce(e.clock_s, e.exit_s) AS clock_s,
        e.first_timeout_s, e.follows_timeout, e.follows_cancellation OR e.follows_own_answer AS is_consequence,
        (_is_own_cause(e.cause) OR (run, rank) NOT IN (FROM rejoined)) AND (
            (e.is_uncaught AND e.cause <> 'connection') OR is_unsigned
            OR coalesce(x.exit_code > 0 AND x.signal IS NULL, false)
            -- Of ranks that raise the same, the launcher reports one and ends the rest.
            OR (e.is_uncaught AND bool_or(x.exit_code > 0) OVER (PARTITION BY run, e.message) IS true)
        ) AS is_last_word,
        may_be_anothers
    FROM errors AS e
    LEFT JOIN exits AS x USING (run, rank)
    WHERE e.cause NOT IN ('peer', 'ended')
    UNION ALL
    SELECT
        run, rank,
        if(signal IS NULL, 'exit', 'signal'),
        coalesce(
            'killed by ' || signal || if(x.lacks_host_memory, ', as its host ran out of memory', ''),
            'exit status ' || x.exit_code,
            'its worker died'
        ),
        x.quotation, x.clock_s, x.first_timeout_s, x.follows_timeout,
        x.follows_cancellation OR x.follows_own_answer OR (x.follows_signal AND signal IS NULL)
        OR (x.follows_stuck_watchdog AND signal IS NOT DISTINCT FROM 'SIGKILL'),
        true, false
    FROM exits AS x
    LEFT JOIN errors AS e USING (run, rank)
    WHERE CASE
        WHEN signal IS NOT NULL THEN e.is_uncaught IS NOT true
        WHEN e.cause IS NOT NULL OR (run, rank) IN (FROM given_up UNION ALL FROM may_have_timed_out) THEN false
        -- An abort is the watchdog's, unless it came long before any time-out.
        WHEN x.exit_code IN (-6, 134) THEN x.clock_s < x.first_timeout_s - _time_out_spread_seconds()
        ELSE coalesce(_is_failure_status(x.exit_code), x.kind = 'exit')
    END
)

SELECT DISTINCT ON (run, rank)
    run, rank, cause, what, quotation, clock_s,
    is_last_word AND (
        _is_own_cause(cause)
        OR (NOT is_consequence AND coalesce(clock_s < first_timeout_s - _log_clock_seconds(), NOT follows_timeout))
    ) AS is_fatal,
    may_be_anothers,
    (run, rank) IN (FROM rejoined) AS has_rejoined
FROM failures
ANTI JOIN (FROM messages WHERE shows_call AND NOT is_rank_inferred) USING (run, rank)
ORDER BY run, rank, NOT is_fatal, NOT is_last_word, cause;
