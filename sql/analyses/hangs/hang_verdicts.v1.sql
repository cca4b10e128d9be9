-- summary: Who hung the job, where, and who is merely waiting. Root causes come first.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, position
-- caveat: Dumps of a running job can look like a hang, since each is taken at its own moment.
-- caveat: A rank's calls are taken to run in order. Gloo records no sends or receives, so a rank
--   that waits in one looks as if it were stuck in its own code.
-- empty: There are no flight-recorder dumps with entries.
-- column: run VARCHAR Run name.
-- column: position INTEGER Order of importance, from 1.
-- column: verdict VARCHAR `healthy`, `missing_rank`, `stalled_device`, `missing_dump`,
--   `op_mismatch`, `size_mismatch`, `dtype_mismatch`, `circular_wait` or `all_arrived`.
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
-- column: hint VARCHAR Where call sites suggest that a call was skipped. Inferred.
-- column: advice VARCHAR What to do next.
-- check: NOT list_has_any(culprit_ranks, victim_ranks || suspect_ranks)
-- check: (verdict = 'healthy') = (len(culprit_ranks) + len(suspect_ranks) = 0)
WITH found AS (
    SELECT
        *,
        culprit_ranks || suspect_ranks AS named_ranks,
        CASE
            WHEN ends_with(verdict, 'mismatch') THEN 1
            WHEN verdict IN ('stalled_device', 'missing_rank') THEN 2
            WHEN verdict = 'circular_wait' THEN 3
            WHEN verdict = 'missing_dump' THEN 4
            ELSE 5
        END AS precedence
    FROM (FROM _mismatch_verdicts UNION ALL BY NAME FROM _wait_verdicts)
),

ordered AS (
    SELECT
        *,
        row_number() OVER in_order AS place,
        CASE
            WHEN place = 1 THEN true
            WHEN precedence > 2 THEN false
            ELSE NOT list_has_any(named_ranks, flatten(list(named_ranks) OVER (
                in_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            )))
        END AS is_root_cause,
        -- With a culprit in sight, ranks without a dump are unverified rather than a verdict.
        flatten(list(named_ranks) FILTER (verdict = 'missing_dump') OVER (PARTITION BY run))
            AS unverified_ranks
    FROM found
    WINDOW in_order AS (
        PARTITION BY run ORDER BY precedence, len(culprit_ranks) = 0, created_at_ns, verdict, group_id
    )
),

kept AS (
    SELECT
        *,
        flatten(list(named_ranks) FILTER (is_root_cause) OVER (PARTITION BY run)) AS root_ranks,
        flatten(list(waiting_ranks) FILTER (NOT is_root_cause) OVER (PARTITION BY run))
            AS also_waiting
    FROM ordered
),

lists AS (
    SELECT
        * EXCLUDE (suspect_ranks),
        _sorted_set(list_filter(
            suspect_ranks || if(place = 1, coalesce(unverified_ranks, []), []),
            lambda r: NOT list_contains(culprit_ranks, r)
        )) AS suspects,
        _sorted_set(list_filter(
            waiting_ranks || if(place = 1, coalesce(also_waiting, []), []),
            lambda r: NOT list_contains(named_ranks || root_ranks || coalesce(unverified_ranks, []), r)
        )) AS victims
    FROM kept
    WHERE is_root_cause OR verdict <> 'missing_dump'
),

hosts AS (
    SELECT l.run, l.place, list(DISTINCT d.host ORDER BY d.host) AS hosts
    FROM (SELECT run, place, unnest(culprit_ranks) AS rank FROM lists) AS l
    INNER JOIN dumps_v1 AS d USING (run, rank)
    WHERE d.host IS NOT NULL
    GROUP BY ALL
),

healthy AS (
    SELECT
        run,
        count(*) FILTER (status = 'present') AS seen,
        count(*) AS ranks
    FROM dumps_v1
    ANTI JOIN found USING (run)
    SEMI JOIN (FROM _dump_members WHERE has_dump AND enqueued_seq IS NOT NULL) USING (run)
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
    explanation || if(g.members_from = 'inferred', ' The group''s members are inferred.', '')
        AS explanation,
    culprit.call_site,
    peer.call_site AS peer_call_site,
    chain, hint,
    CASE
        WHEN verdict = 'all_arrived' AND g.members_from IN ('inferred', 'world')
            AND l.run NOT IN (SELECT run FROM sources WHERE world_size > 0)
            THEN 'No dump lists the members, so a rank whose dump is missing may be at fault. '
            || 'Check that every dump is here before you suspect the network.'
        WHEN verdict = 'missing_rank' THEN 'It is stuck or slow outside recorded communication: look at its '
            || 'log, its data loader and its Python stack (py-spy dump).'
        WHEN verdict = 'stalled_device' THEN 'Check that GPU (dmesg for Xid errors, nvidia-smi) and drain '
            || 'the host if it recurs.'
        WHEN verdict = 'missing_dump' THEN 'A rank that crashed or was killed writes no dump: read its log, '
            || 'and check its host.'
        WHEN verdict = 'all_arrived' THEN 'Suspect the network or a GPU. TORCH_NCCL_ENABLE_TIMING=1 would '
            || 'show whose kernel never started.'
        WHEN verdict = 'circular_wait' THEN 'Make every rank use its groups in the same order.'
        ELSE 'Look for a branch or a shape that depends on the rank or on its data.'
    END AS advice
FROM lists AS l
LEFT JOIN hosts USING (run, place)
LEFT JOIN dump_groups_v1 AS g USING (run, group_id)
LEFT JOIN dump_ranks_v1 AS culprit ON l.run = culprit.run AND l.culprit_ranks[1] = culprit.rank
LEFT JOIN dump_stacks_v1 AS peer ON l.run = peer.run AND l.peer_stack_id = peer.stack_id
UNION ALL
SELECT
    run, 1, 'healthy', false, [], [], [], [], NULL, NULL, NULL,
    'Nothing is unfinished, absent or mismatched in the dumps'
    || if(seen < ranks, ' of ' || seen || ' of ' || ranks || ' ranks. The others cannot be judged.', '.'),
    NULL, NULL, NULL, NULL, NULL
FROM healthy
ORDER BY 1, 2;
