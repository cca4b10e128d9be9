-- summary: The verdict on a run in which ranks crashed: who did first.
-- scope: run
-- requires: log
-- grain: run
-- column: run VARCHAR Run name.
-- column: verdict VARCHAR Always `crashed_rank`.
-- column: group_id VARCHAR Of the call in which most others waited.
-- column: process_group VARCHAR That group's name.
-- column: seq BIGINT That call's sequence number.
-- column: op VARCHAR Its operation.
-- column: cause VARCHAR As in `_log_crashes`.
-- column: culprit_ranks INTEGER[] The ranks at fault.
-- column: suspect_ranks INTEGER[] The candidates, when the evidence cannot decide.
-- column: waiting_ranks INTEGER[] The ranks that waited, or were ended.
-- column: explanation VARCHAR The evidence, in words.
WITH fatal AS (
    SELECT
        *,
        CASE
            WHEN cause = 'ecc' THEN 1 WHEN _is_own_cause(cause) THEN 2 WHEN cause = 'exit' THEN 5 WHEN cause IN ('connection', 'link') THEN 4
            ELSE 3
        END AS weight
    FROM _log_crashes
    ANTI JOIN (FROM _parties WHERE is_waiting AND dump_status = 'present') USING (run, rank)
    WHERE is_fatal
    WINDOW job AS (PARTITION BY run)
    -- An error that may be another's hides no sure one, and gives way to a crash that came no later.
    QUALIFY if(
        may_be_anothers,
        coalesce(clock_s + _log_clock_seconds() < min(clock_s) FILTER (NOT may_be_anothers AND weight <= 3) OVER job, false)
        OR weight < coalesce(min(weight) FILTER (NOT may_be_anothers) OVER job, 6),
        weight = min(weight) FILTER (NOT may_be_anothers) OVER job
    )
),

earliest AS (
    SELECT *
    FROM fatal
    WINDOW job AS (PARTITION BY run)
    QUALIFY weight < 3 OR bool_or(clock_s IS NULL) OVER job OR clock_s <= min(clock_s) OVER job + _log_clock_seconds()
),

-- The launcher did not end these, and they said nothing. Ranks that give up waiting for another exit so.
quitters AS (
    SELECT run, list(rank) AS ranks
    FROM (
        SELECT run, rank
        FROM _judged_log
        GROUP BY run, rank
        HAVING bool_or(kind = 'later_exit' AND _is_failure_status(exit_code)) AND NOT bool_or(kind IN ('ended', 'error'))
    )
    SEMI JOIN (FROM earliest WHERE cause = 'exit') USING (run)
    GROUP BY run
),

-- Where torchrun lists the ranks that it ended, one of its own that it leaves out may have left early. A bare
-- status 1 can be the answer to that, with its traceback filtered out.
unaccounted AS (
    SELECT run, _sorted_set(list(rank)) AS ranks
    FROM _parties
    ANTI JOIN (FROM _judged_log WHERE NOT _is_opening_line(kind) AND kind <> 'warning') USING (run, rank)
    SEMI JOIN (
        SELECT run, unnest(range(rank - local_rank, rank))::INTEGER AS rank
        FROM _judged_log
        WHERE kind IN ('first_exit', 'later_exit') AND local_rank < 256  -- No node has more, and a damaged line may say anything.
    ) USING (run, rank)
    SEMI JOIN (FROM _judged_log WHERE kind = 'later_exit' AND exit_code = -15) USING (run)
    SEMI JOIN (FROM earliest SEMI JOIN (FROM _judged_log WHERE exit_code = 1) USING (run, rank) WHERE cause = 'exit') USING (run)
    WHERE NOT is_waiting
    GROUP BY run
),

-- What all ranks but one raise may be their answer to that one, as when it has not yet written a file.
-- That is usually rank 0, and the launcher may end others before they can raise it.
spared AS (
    SELECT run, min(rank) FILTER (what IS NULL) AS rank
    FROM _parties
    LEFT JOIN earliest USING (run, rank)
    GROUP BY run
    HAVING 2 * count(what) > count(*) AND (count(what) = count(*) - 1 OR bool_or(rank = 0 AND what IS NULL)) AND bool_and(
        cause IN ('exception', 'connection') AND (NOT _is_program_error(what) OR _tells_of_missing_file(what))
    ) FILTER (what IS NOT NULL)
),

crashed AS (
    SELECT
        run,
        list(rank ORDER BY rank) AS ranks,
        bool_or(may_be_anothers) AS is_unsigned,
        -- One GPU's fault reaches its neighbours as errors of their own.
        NOT is_unsigned AND run NOT IN (SELECT run FROM quitters UNION ALL SELECT run FROM spared UNION ALL SELECT run FROM unaccounted) AND (
            count(*) = 1 OR min(weight) < 3
            OR (bool_and(cause = 'exception') AND count(DISTINCT split_part(what, ':', 1)) = 1)
        ) AS is_decided,
        arg_min(what, rank) AS first_words,
        arg_min(cause, rank) AS cause
    FROM earliest
    GROUP BY run
),

-- Those that the launcher ended were still alive.
others AS (
    SELECT run, list(rank) AS ranks
    FROM _parties
    WHERE is_waiting OR run IN (SELECT run FROM _judged_log WHERE kind = 'ended')
    GROUP BY run
),

awaited AS (
    SELECT DISTINCT ON (run) run, group_id, process_group, seq, op, call
    FROM _waited_calls
    WHERE seq IS NOT NULL
    ORDER BY run, len(ranks) DESC, node
)

SELECT
    run,
    'crashed_rank' AS verdict,
    group_id, process_group, seq, op, cause,
    if(is_decided, crashed.ranks, []) AS culprit_ranks,
    CASE
        WHEN is_decided THEN []
        WHEN quitters.ranks IS NULL AND spared.rank IS NULL THEN _sorted_set(crashed.ranks || coalesce(unaccounted.ranks, []))
        ELSE (SELECT list(rank) FROM _parties AS p WHERE p.run = crashed.run)
    END AS suspect_ranks,
    coalesce(others.ranks, []) AS waiting_ranks,
    _capitalised(_ranks_text(crashed.ranks))
    || CASE
        WHEN is_decided THEN ' failed first'
        WHEN quitters.ranks IS NOT NULL
            THEN ' and ' || _ranks_text(_sorted_set(quitters.ranks))
            || ' exited together with no error, as ranks also do that give up waiting for another'
        WHEN unaccounted.ranks IS NOT NULL
            THEN ' failed with no traceback, perhaps after the loss of ' || _ranks_text(unaccounted.ranks) || ', whose end is not logged'
        WHEN is_unsigned THEN ' failed, but the tracebacks name no rank, so the error may be another''s'
        WHEN spared.rank IS NOT NULL THEN ' failed. Rank ' || spared.rank || ' did not: it was ended first, or their error is about it'
        ELSE ' failed, and the logs cannot tell which did first'
    END
    || coalesce(', and others waited in ' || call, '')
    || if(len(crashed.ranks) = 1, ': ', '. Rank ' || crashed.ranks[1] || ': ')
    || rtrim(first_words, '.!') || '.' AS explanation
FROM crashed
LEFT JOIN quitters USING (run)
LEFT JOIN spared USING (run)
LEFT JOIN unaccounted USING (run)
LEFT JOIN others USING (run)
LEFT JOIN awaited USING (run);
