-- summary: One verdict for each kind of dead end in the wait-for graph.
-- scope: run
-- requires: dump or log
-- stored: yes
-- grain: run, verdict
-- column: run VARCHAR Run name.
-- column: verdict VARCHAR As in `hang_verdicts`.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: process_group VARCHAR The group's name.
-- column: seq BIGINT Sequence number.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: created_at_ns BIGINT When the host enqueued it.
-- column: culprit_ranks INTEGER[] The ranks at fault.
-- column: suspect_ranks INTEGER[] The candidates, when the evidence cannot decide.
-- column: waiting_ranks INTEGER[] The ranks that wait.
-- column: explanation VARCHAR The evidence, in words.
-- column: peer_stack_id VARCHAR The stack of the culprit's peers.
-- column: chain VARCHAR As in `hang_verdicts`.
WITH causes AS (
    SELECT
        *,
        _ranks_text(ranks) AS who,
        _sorted_set(flatten(list(overwritten) OVER (PARTITION BY run))) AS lost_ranks,
        _ranks_text(waiting_ranks) || if(len(waiting_ranks) = 1, ' waits', ' wait') AS waiters,
        list_filter(blocked_ranks, lambda r: NOT list_contains(waiting_ranks, r)) AS elsewhere,
        waiters || ' in ' || call || if(len(elsewhere) > 0, ', and ' || _ranks_text(elsewhere) || ' too, there or elsewhere.', '.')
            AS waits
    FROM _weighed_causes
),

told AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY run, verdict
            ORDER BY len(culprits) = 0, len(upstream_ranks) DESC, created_at_ns, dead_end
        ) AS place,
        CASE
            WHEN len(outrun) > 0
                THEN 'the dumps are of different moments: peers completed calls with ' || _ranks_text(outrun)
                || ' that came after ' || if(len(outrun) = 1, 'its dump', 'their dumps')
                || '. The job was still running then.'
            WHEN len(overwritten) > 0 AND verdict = 'undetermined'
                THEN 'the calls in which ' || _ranks_text(lost_ranks) || if(len(lost_ranks) = 1, ' waits', ' wait')
                || ' have left the buffer, since the host ran far ahead of the GPU.'
            WHEN next_rank IS NOT NULL AND verdict = 'missing_dump'
                THEN waiters || ' in ' || call || ', and no other member of that group has a dump. So the job has '
                || 'a rank ' || next_rank || ', and it or a later one is absent.'
            WHEN len(unlisted) > 0
                THEN waiters || ' in ' || call || '. No earlier call shows who else is in that group, so '
                || _ranks_text(unlisted) || ' may be absent from it.'
            WHEN verdict = 'undetermined' AND NOT has_only_logs
                THEN waiters || ' in ' || call || if(
                    seq IS NULL, ', which the dumps do not record. Nothing shows for whom.',
                    '. The rank that lacks a dump was ended by a mismatch, and need not be at fault.'
                )
            WHEN verdict = 'undetermined'
                THEN waits || ' The logs do not show for whom, so they cannot tell who is at fault.'
            WHEN has_only_logs AND verdict IN ('missing_rank', 'missing_dump')
                THEN waits || ' ' || _capitalised(_ranks_text(idle_ranks)) || if(
                    len(unseen_ranks) = 0,
                    ' answered the signal to dump, with no call unfinished.',
                    ' reported no time-out or lost peer.'
                ) || coalesce(' The error of ' || _ranks_text(if(len(culprits) = 0, complaining_ranks, NULL)) || ' may be its own.', '')
            WHEN has_only_logs AND verdict = 'all_arrived'
                THEN 'every rank in the logs waits in ' || call || ', and they agree in what is printed.'
            WHEN verdict = 'stuck_in_call'
                THEN who || ' never returned from the library''s ' || call || ', which peers have enqueued.'
            WHEN verdict = 'missing_rank' AND late_ns IS NOT NULL
                THEN who || ' entered ' || call || ' only ' || _duration(late_ns) || ' after '
                || _ranks_text(waiting_ranks) || ', when the time-out of ' || _duration(timeout_ns) || ' had passed.'
            WHEN verdict = 'missing_rank'
                THEN who || if(op IN ('send', 'recv'), ' never answered the ', ' never entered ') || call || ', where ' || waiters
                || if(len(overwritten) > 0, ', or in an earlier call that has left the buffer.', '.') || coalesce(' ' || excuse.text, '')
            WHEN verdict = 'stalled_device'
                THEN who || ' did not finish ' || call || ', which peers have started or completed.' || coalesce(' ' || excuse.text, '')
            WHEN verdict = 'missing_dump'
                THEN waiters || ' in ' || call || ', and only ' || who || ' can be absent from it.'
            WHEN verdict = 'all_arrived'
                THEN 'every member with a part in ' || call || ' entered it with matching arguments.' || if(
                    op IN ('broadcast', 'reduce', 'gather', 'scatter'), ' Its root is not recorded, and may differ.', ''
                ) || if(is_over_gloo, ' Over gloo, a call that has just returned looks the same.', '')
            ELSE who || ' wait for each other in a circle. ' || if(
                len(culprits) > 0,
                _capitalised(_ranks_text(culprits)) || ' departed from the order of earlier calls.',
                'Earlier calls do not show who changed the order, so the dumps cannot tell.'
            )
        END AS sentence
    FROM causes
)

SELECT
    run, verdict,
    arg_min(group_id, place) AS group_id,
    arg_min(process_group, place) AS process_group,
    arg_min(seq, place) AS seq,
    arg_min(op, place) AS op,
    min(created_at_ns) AS created_at_ns,
    _sorted_set(flatten(list(culprits))) AS culprit_ranks,
    -- Beside a culprit, those who wait for a rank with an excuse are no suspects.
    _sorted_set(if(
        len(culprit_ranks) > 0, flatten(list(if(excuse IS NULL, suspects, ranks))), flatten(list(suspects))
    )) AS suspect_ranks,
    flatten(list(upstream_ranks)) AS waiting_ranks,
    string_agg(_capitalised(sentence), ' ' ORDER BY place) FILTER (place <= if(has_only_logs OR verdict = 'undetermined', 1, 3))
    || if(count(*) > 3 AND NOT has_only_logs AND verdict <> 'undetermined', ' And ' || (count(*) - 3) || ' more like these.', '')
    || CASE
        WHEN len(culprit_ranks) > 0 THEN ''
        WHEN has_only_logs THEN coalesce(' ' || min(doubt), '') || if(
            verdict = 'missing_dump', ' If the silent ranks waited too, any rank may be at fault.', ''
        )
        WHEN any_value(doubtful_ranks) IS NOT NULL
            THEN ' But the GPU of ' || _ranks_text(any_value(doubtful_ranks)) || ' may have stalled: its kernel has not '
            || 'started, or other members have finished.'
        WHEN verdict = 'missing_dump' AND len(any_value(unseen_ranks)) = 1 AND min(next_rank) IS NULL
            THEN ' But it may have waited too, and been ended before its own time-out.'
        WHEN verdict = 'missing_dump' AND min(next_rank) IS NULL THEN ' Several ranks have no dump, so the others cannot tell which is at fault.'
        ELSE ''
    END AS explanation,
    arg_min(if(verdict = 'stalled_device', NULL, stack_id), place) AS peer_stack_id,
    if(has_only_logs, NULL, arg_min(chain, place)) AS chain
FROM told
GROUP BY run, verdict, has_only_logs;
