-- summary: For a run with logs alone, the gravest reason not to trust them, and its remedy.
-- scope: run
-- requires: log
-- stored: yes
-- grain: run
-- column: run VARCHAR Run name.
-- column: is_about_silence BOOLEAN Whether it touches only what follows from a rank that is not
--   waiting.
-- column: doubt VARCHAR The reason, as a sentence.
-- column: remedy VARCHAR What to do about it.
WITH messages AS MATERIALIZED (FROM _judged_log),

idle AS (
    SELECT run, list(rank ORDER BY rank) FILTER (NOT is_waiting) AS ranks, bool_and(is_seen) AS has_answered
    FROM _parties
    WHERE has_only_logs
    GROUP BY run
),

calls AS (
    SELECT run, bool_or(is_world) AS has_world_call, bool_and(is_world) AND count(DISTINCT call_node) = 1 AS is_one_call
    FROM _log_waits
    GROUP BY run
),

-- Within one attempt, a rank times out once in a group, and in one file.
repeated AS (
    SELECT run
    FROM messages
    WHERE kind = 'timeout' AND rank IS NOT NULL
    GROUP BY run, rank
    HAVING count(DISTINCT (seq, waited_ns)) > 1 AND (
        count(DISTINCT trace_id) > 1
        OR bool_or(is_rank_inferred)
        OR count(DISTINCT seq) FILTER (process_group = '0' AND NOT _is_numbered_alone(op)) > 1
    )
),

facts AS (
    SELECT
        run,
        bool_or(repeats IS NOT NULL AND NOT _is_opening_line(kind)) AS is_folded,
        bool_or(kind = 'cut_short' OR (kind = 'timeout' AND rank IS NULL)) AS is_garbled,
        bool_or(is_rank_inferred) AS has_inferred_ranks,
        NOT bool_or(kind = 'timeout' OR is_uncaught IS true) AND bool_or((kind = 'error' AND _is_from_gloo(message)) OR _ends_a_wait(message)) AS was_caught,
        bool_or(is_uncaught AND list_contains(idle.ranks, rank) AND _tells_of_time_out(message)) AS has_waited_alone,
        arg_min(message, (path, line)) FILTER (
            kind = 'task_exit' AND rank IS NULL
            AND (_crash_signal(exit_code, message) IS NOT NULL OR _tells_of_lost_node(message))
            AND NOT follows_timeout
        ) AS lost_node,
        count(DISTINCT attempt) FILTER (kind = 'timeout' AND clock_s IS NULL) > 1 AS has_unequal_attempts,
        bool_or(kind = 'ended' OR (_is_exit(kind) AND exit_code IN (-15, 143)) OR contains(message, ': Terminated'))
            AS was_ended,
        min(clock_s) FILTER (kind IN ('teardown', 'ended')) - min(clock_s) FILTER (kind = 'timeout')
        >= _time_out_spread_seconds() AS had_time,
        -- Its own line, or the last words of the rank that it must share a node with, show that its log is here.
        bool_or(rank = idle.ranks[1]) OR (
            bool_or(kind = 'teardown' AND rank = xor(idle.ranks[1], 1))
            AND count(DISTINCT rank) > count(DISTINCT (trace_id, host)) FILTER (kind = 'timeout')
            AND count(DISTINCT rank) FILTER (kind = 'start') <= 1
        ) AS is_heard
    FROM (SELECT *, bool_or(kind = 'timeout') OVER (PARTITION BY run, trace_id ORDER BY record_id) AS follows_timeout FROM messages)
    INNER JOIN idle USING (run)
    GROUP BY run
),

doubts AS (
    SELECT
        run,
        CASE
            WHEN lost_node IS NOT NULL THEN [
                'Before that, a whole node may have died: "' || lost_node || '".', 'Check that host first.'
            ]
            WHEN has_inferred_ranks AND NOT (w.is_stated AND is_one_call AND run NOT IN (FROM repeated)) THEN [
                'These lines give places in a group and not ranks, so ranks are inferred.',
                'Label each rank''s lines: torchrun --log-dir DIR --redirects 3, or srun --label.'
            ]
            WHEN has_unequal_attempts OR run IN (FROM repeated) THEN [
                'The logs seem to hold several attempts, and have no times to tell them apart.',
                'Give `hang` the logs of one attempt only.'
            ]
            WHEN is_folded THEN [
                'Ray folded the lines of several ranks into one.', 'Next time set RAY_DEDUP_LOGS=0.'
            ]
            WHEN is_garbled THEN [
                'Some messages are cut short, or do not say whose they are.',
                'Give each rank a log of its own: torchrun --log-dir DIR --redirects 3.'
            ]
        END AS grave,
        CASE
            WHEN idle.ranks IS NULL THEN NULL
            WHEN was_caught THEN ['No line shows that error to be fatal, so the program may have caught it.', NULL]
            WHEN has_waited_alone THEN ['A silent rank timed out in its own code, where it may have waited for another.', NULL]
            WHEN was_ended AND NOT (has_answered AND (is_one_call OR had_time IS true)) THEN [
                'The launcher ended ranks, perhaps before they could time out.', NULL
            ]
            WHEN len(idle.ranks) > 1 AND has_answered THEN ['One of them may wait for another outside NCCL.', NULL]
            WHEN len(idle.ranks) > 1 OR is_heard IS NOT true THEN [
                'A log may be missing, or end too early.', 'Check that the log of every node is here, and whole.'
            ]
            WHEN NOT (w.is_stated OR has_world_call) THEN [
                'No line gives the job''s size or the groups'' members.', NULL
            ]
        END AS of_silence
    FROM facts
    INNER JOIN idle USING (run)
    INNER JOIN calls USING (run)
    INNER JOIN _log_world AS w USING (run)
)

SELECT
    run,
    grave IS NULL AS is_about_silence,
    coalesce(grave, of_silence)[1] AS doubt,
    coalesce(grave, of_silence)[2] AS remedy
FROM doubts
WHERE doubt IS NOT NULL;
