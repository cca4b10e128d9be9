-- summary: `_questioned_causes`, with what else weakens each and the `culprits` and `suspects`
--   that it then supports.
-- scope: run
-- requires: dump or log
-- Logs show a stall only by numbers, which old releases also spent on sends and receives. Wrong splits
-- leave one rank in an all-to-all too, and logs do not print them.
WITH overtaken AS (
    SELECT b.run, b.rank
    FROM _blocks AS b
    INNER JOIN _members AS m USING (run, group_id)
    WHERE _is_rendezvous(b.op) AND b.op NOT IN ('call', 'all_to_all') AND m.done_seq >= b.seq
    GROUP BY ALL
    HAVING count(*) > 1 AND bool_and(m.done_seq = b.seq)
),

-- A rank that dies is missed by several. What one alone gets from NCCL may as well come from its own host.
complainers AS (
    SELECT run, list(rank) AS complaining_ranks
    FROM _log_waits
    WHERE is_let_down
    GROUP BY run
    HAVING count(*) = 1 AND NOT bool_or(_is_closed_by_peer(quotation))
),

-- A call whose members disagree is stuck for that reason, and over gloo those it failed on miss the next.
weighed AS (
    SELECT
        c.* REPLACE (
            -- Logs list no members, so only a call that holds every rank is known to lack none.
            CASE
                WHEN (has_only_logs OR c.seq IS NULL) AND c.verdict IN ('all_arrived', 'circular_wait')
                    AND (c.verdict <> 'all_arrived' OR c.ranks <> blocked_ranks OR len(c.ranks) = 1
                        OR d.is_about_silence IS false) THEN 'undetermined'
                -- Answers are about the default group, and the signal may be about any.
                WHEN has_only_logs AND c.op = 'a call' THEN 'undetermined'
                -- The rank that a mismatch ends, and that leaves no dump, need not be the one that differs.
                WHEN (has_only_logs OR c.verdict = 'missing_dump')
                    AND c.run IN (
                        SELECT run FROM _judged_log WHERE _is_compared_call(message) OR _tells_of_mismatch(message) OR _tells_of_other_path(message)
                    )
                    THEN 'undetermined'
                WHEN len(outrun) > 0 OR len(unlisted) > 0 THEN 'undetermined'
                -- An absent rank holds the others up, whichever call they are in.
                WHEN len(overwritten) > 0 AND c.verdict NOT IN ('missing_rank', 'missing_dump') THEN 'undetermined'
                WHEN next_rank IS NOT NULL THEN 'missing_dump'
                ELSE c.verdict
            END AS verdict,
            if(late_ns IS NULL, excuse, NULL) AS excuse
        ),
        d.doubt, complaining_ranks, late.late_ns, late.timeout_ns,
        c.run IN (SELECT run FROM _dump_usage WHERE lacks_dump_signal) AS lacks_dump_signal,
        if(c.verdict = 'missing_dump', doubtful.doubtful_ranks, NULL) AS doubtful_ranks,
        NOT has_only_logs OR CASE c.verdict
            WHEN 'stalled_device'
                THEN d.is_about_silence IS NOT false AND len(c.ranks) = 1 AND len(unseen_ranks) = 0
                AND (c.run, c.ranks[1]) IN (FROM overtaken)
            ELSE d.doubt IS NULL
        END AS is_trusted
    FROM _questioned_causes AS c
    LEFT JOIN _log_doubts AS d USING (run)
    LEFT JOIN complainers USING (run)
    LEFT JOIN _doubtful_waits AS doubtful USING (run)
    LEFT JOIN (
        SELECT run, group_id, list(rank) AS late_ranks, min(late_ns) AS late_ns, min(timeout_ns) AS timeout_ns
        FROM _late_entries
        GROUP BY ALL
    ) AS late ON c.run = late.run AND c.group_id = late.group_id AND list_has_all(late_ranks, c.ranks)
    ANTI JOIN _mismatch_verdicts AS m
        ON c.run = m.run AND c.group_id = m.group_id
        AND (c.verdict IN ('all_arrived', 'missing_dump') OR (c.verdict = 'missing_rank' AND c.seq = m.seq + 1 AND is_over_gloo))
)

SELECT
    *,
    CASE
        WHEN NOT is_trusted OR excuse IS NOT NULL OR doubtful_ranks IS NOT NULL OR next_rank IS NOT NULL
            OR verdict IN ('all_arrived', 'undetermined') THEN []
        WHEN verdict = 'circular_wait' THEN if(len(breakers) < len(ranks), breakers, [])
        -- Where no signal makes the others dump, the launcher may end one that waited a moment less.
        WHEN verdict = 'missing_dump' THEN if(len(unseen_ranks) = 1 AND NOT lacks_dump_signal, ranks, [])
        WHEN verdict = 'stuck_in_call' THEN if(len(ranks) = 1, ranks, [])
        -- Data from a root is passed on from rank to rank, so one that stalls holds up others.
        WHEN verdict = 'stalled_device' AND NOT _is_rendezvous(op)
            AND (list_has_any(ranks, running_ranks) OR NOT is_timed) THEN if(len(ranks) = 1, ranks, [])
        ELSE ranks
    END::INTEGER[] AS culprits,
    CASE
        WHEN len(culprits) > 0 THEN []
        WHEN len(unlisted) > 0 THEN ranks || unlisted
        WHEN verdict = 'undetermined' THEN blocked_ranks || idle_ranks
        WHEN has_only_logs AND verdict IN ('missing_rank', 'missing_dump') THEN idle_ranks || coalesce(complaining_ranks, [])
        WHEN next_rank IS NOT NULL THEN [next_rank]
        WHEN excuse IS NOT NULL THEN excuse.ranks || ranks
        WHEN doubtful_ranks IS NOT NULL THEN doubtful_ranks || ranks
        -- The one at fault may stand behind another rank that is not seen.
        WHEN has_only_logs OR verdict = 'missing_dump' THEN unseen_ranks || ranks
        ELSE ranks
    END::INTEGER[] AS suspects
FROM weighed;
