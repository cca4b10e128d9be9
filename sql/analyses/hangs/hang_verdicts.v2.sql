-- summary: Who hung the job, where, and who is merely waiting. Root causes come first.
-- scope: run
-- requires: dump or log
-- stored: yes
-- grain: run, position
-- caveat: Dumps of a running job can look like a hang, since each is taken at its own moment.
-- caveat: A rank's calls are taken to run in order. Up to PyTorch 2.15, gloo records no sends or receives, so a rank
--   that waits in one looks as if it were stuck in its own code.
-- caveat: Of logs, only the last attempt that failed is judged, or the one before restarts that could not connect.
-- empty: There are no flight-recorder dumps with entries, and no logs with a time-out or a crash.
-- column: run VARCHAR Run name.
-- column: position INTEGER Order of importance, from 1.
-- column: verdict VARCHAR `healthy`, `crashed_rank`, `missing_rank`, `stalled_device`,
--   `stuck_in_call`, `missing_dump`, `op_mismatch`, `size_mismatch`, `dtype_mismatch`,
--   `circular_wait`, `all_arrived` or `undetermined`.
-- column: is_root_cause BOOLEAN False for a healthy job, and for what an earlier row may explain.
-- column: culprit_ranks INTEGER[] The ranks at fault; empty when the evidence cannot decide.
-- column: culprit_hosts VARCHAR[] Their hosts, where known.
-- column: suspect_ranks INTEGER[] The candidates when it cannot; else awaited ranks with no dump.
-- column: victim_ranks INTEGER[] Ranks that only wait, directly or through others.
-- column: process_group VARCHAR The group of the call that shows the fault.
-- column: seq BIGINT That call's sequence number.
-- column: op VARCHAR Its operation.
-- column: explanation VARCHAR The evidence, in words.
-- column: call_site VARCHAR The first user frame of the first culprit's blocking or last call.
-- column: peer_call_site VARCHAR The first user frame of its peers.
-- column: chain VARCHAR How the farthest victim waits for the cause, when that is through others.
-- column: hint VARCHAR What call sites, earlier steps, logs or memory snapshots suggest besides. Inferred.
-- column: advice VARCHAR What to do next.
-- column: evidence VARCHAR[] The lines of the logs that show it, each with its rank, file and line.
-- check: NOT list_has_any(culprit_ranks, victim_ranks || suspect_ranks)
-- check: (verdict = 'healthy') = (len(culprit_ranks) + len(suspect_ranks) = 0)
WITH lists AS MATERIALIZED (FROM _ranked_verdicts),

hosts AS (
    SELECT l.run, l.place, list(DISTINCT d.host ORDER BY d.host) AS hosts
    FROM (SELECT run, place, unnest(culprit_ranks) AS rank FROM lists) AS l
    INNER JOIN _parties AS d USING (run, rank)
    WHERE d.host IS NOT NULL
    GROUP BY ALL
),

jobs AS (
    SELECT
        run,
        bool_and(has_only_logs) AS has_only_logs,
        bool_or(dump_status = 'present') AS has_dumps,
        run IN (FROM _sized_runs) AS is_size_stated,
        run IN (SELECT run FROM _dump_usage WHERE is_hooked) AS is_hooked,
        run IN (SELECT run FROM _dump_usage WHERE lacks_dump_signal) AS lacks_dump_signal
    FROM _parties
    GROUP BY run
),

rejoined AS (
    SELECT run, arg_min('Rank ' || rank || ' had an error before it waited. If it did not recover, that is the cause: ' || what, rank) AS rejoin_hint
    FROM _log_crashes
    WHERE has_rejoined AND NOT is_fatal
    GROUP BY run
),

healthy AS (
    SELECT
        run,
        count(*) FILTER (status = 'present') AS seen,
        count(*) FILTER (status = 'leftover') > seen AS may_be_ahead,
        count(*) AS ranks
    FROM dumps_v1
    ANTI JOIN lists USING (run)
    SEMI JOIN (FROM _dump_members WHERE has_dump AND enqueued_seq IS NOT NULL) USING (run)
    -- Who waits for whom in groups without names cannot be told.
    ANTI JOIN (
        SELECT run FROM _dump_calls SEMI JOIN (FROM _dump_positions WHERE is_mixed) USING (trace_id, group_id) WHERE NOT is_finished
    ) USING (run)
    ANTI JOIN (FROM _judged_log WHERE _tells_of_death(kind, exit_code, message) OR kind = 'stuck_watchdog') USING (run)
    GROUP BY run
)

SELECT
    l.run,
    row_number() OVER (PARTITION BY l.run ORDER BY NOT is_root_cause, l.place)::INTEGER AS position,
    verdict, is_root_cause, culprit_ranks,
    coalesce(hosts.hosts, []) AS culprit_hosts,
    suspects AS suspect_ranks,
    victims AS victim_ranks,
    l.process_group, l.seq, l.op,
    explanation || if(
        g.members_from = 'inferred' AND verdict NOT IN ('crashed_rank', 'undetermined') AND NOT has_only_logs,
        ' The group''s members are inferred.', ''
    ) || if(
        is_root_cause,
        concat(' ' || before, ' ' || after, if(has_dumps AND went_on, ' The dumps may be of that attempt.', '')), ''
    ) AS explanation,
    culprit.call_site,
    peer.call_site AS peer_call_site,
    chain,
    coalesce(
        hint,
        if(verdict = 'crashed_rank', NULL, 'Rank ' || error.rank || ' logged this, which may be the cause: ' || error.what),
        if(len(culprit_ranks) = 0, rejoin_hint, NULL),
        memory_hint,
        if(len(culprit_ranks) = 0 OR verdict = 'missing_dump', log_hint, NULL),
        absence_hint
    ) AS hint,
    concat_ws(
        ' ',
        _hang_advice(
            verdict, l.cause, g.members_from IN ('inferred', 'world') AND NOT is_size_stated, has_only_logs,
            len(culprit_ranks) > 0, l.run IN (FROM _timed_runs), lacks_dump_signal
        ),
        if(len(culprit_ranks) = 0, doubts.remedy, NULL),
        if(len(culprit_ranks) = 0 AND l.run IN (SELECT run FROM _overwritten_waits), 'Raise TORCH_NCCL_TRACE_BUFFER_SIZE.', NULL),
        CASE
            WHEN NOT has_only_logs OR len(culprit_ranks) > 0 THEN NULL
            WHEN l.run IN (SELECT run FROM _judged_log WHERE _tells_of_other_model(message))
                THEN 'Build the same model on every rank.'
            WHEN is_hooked THEN 'The dumps show none of this waiting. They record no monitored barrier.'
            WHEN has_dumps THEN 'The dumps show none of this waiting. Gloo records no send, receive or monitored barrier.'
            WHEN l.run IN (SELECT run FROM _judged_log WHERE _is_from_gloo(message))
                THEN 'Dumps would tell more: on a failure, save torch._C._distributed_c10d._dump_fr_trace() on every rank.'
            ELSE _recorder_advice()
        END
    ) AS advice,
    coalesce(evidence, []) AS evidence
FROM lists AS l
INNER JOIN jobs USING (run)
LEFT JOIN _log_doubts AS doubts USING (run)
LEFT JOIN _log_hints USING (run)
LEFT JOIN rejoined USING (run)
LEFT JOIN _other_attempts USING (run)
LEFT JOIN _memory_hints USING (run, place)
LEFT JOIN _absence_hints USING (run, verdict)
LEFT JOIN _hang_evidence USING (run, place)
LEFT JOIN hosts USING (run, place)
LEFT JOIN _groups AS g USING (run, group_id)
LEFT JOIN dump_ranks_v1 AS culprit ON l.run = culprit.run AND l.culprit_ranks[1] = culprit.rank
LEFT JOIN _log_crashes AS error ON l.run = error.run AND l.named_ranks = [error.rank]
LEFT JOIN dump_stacks_v1 AS peer ON l.run = peer.run AND l.peer_stack_id = peer.stack_id
UNION ALL
SELECT
    run, 1, 'healthy', false, [], [], [], [], NULL, NULL, NULL,
    'Nothing is unfinished, absent or mismatched in the dumps'
    || if(seen < ranks, ' of ' || seen || ' of ' || ranks || ' ranks. The others cannot be judged.', '.')
    || if(may_be_ahead, ' Most dumps seem to be of an earlier attempt. If a clock is far ahead instead, judge all with --since 1970-01-02.', '')
    || coalesce(
        CASE
            WHEN run IN (SELECT run FROM _issued_calls) THEN ' torchcomms'
            WHEN run IN (SELECT run FROM _dump_tallies WHERE _is_early_hook_call(name)) THEN ' This recorder'
        END || ' records only that a call was issued, so one that never finished would not show.', ''
    ) || if(
        run IN (SELECT run FROM _dump_usage WHERE is_gloo AND NOT is_hooked),
        ' Gloo records no send or receive, and a call that failed like one that finished'
        || if(run IN (SELECT run FROM _judged_log), '.', ': if the job died, give its logs too.'),
        ''
    ) || if(
        run IN (SELECT run FROM _dump_usage WHERE is_gloo AND is_hooked), ' A monitored barrier is not recorded.', ''
    ) || coalesce(' The job was told to stop, and ranks that were all stuck in their own code would look the same: ' || ending || '.', ''),
    NULL, NULL, NULL, NULL, NULL, []
FROM healthy
LEFT JOIN _outside_endings USING (run)
ORDER BY 1, 2;
