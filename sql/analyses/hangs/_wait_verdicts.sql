-- summary: One verdict for each kind of dead end in the wait-for graph.
-- scope: run
-- requires: dump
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
WITH unseen AS (
    SELECT run, _sorted_set(list(rank) FILTER (status <> 'present')) AS unseen_ranks
    FROM dumps_v1
    GROUP BY run
),

merged AS (
    SELECT
        run, verdict, call, group_id, process_group, seq, op, stack_id, waiting_ranks,
        created_at_ns,
        min(dead_end) AS dead_end,
        _sorted_set(flatten(list(ranks))) AS ranks,
        _sorted_set(flatten(list(breakers))) AS breakers,
        _sorted_set(flatten(list(upstream_ranks))) AS upstream_ranks,
        min(chain) AS chain
    FROM _wait_causes
    GROUP BY ALL
),

-- A call whose members disagree is stuck for that reason.
causes AS (
    SELECT
        c.*,
        CASE
            WHEN verdict = 'circular_wait' THEN if(len(breakers) < len(ranks), breakers, [])
            WHEN verdict = 'missing_dump' THEN if(len(unseen_ranks) = 1, ranks, [])
            WHEN verdict = 'all_arrived' THEN []
            ELSE ranks
        END::INTEGER[] AS culprits,
        CASE
            -- The one at fault may stand behind another rank that has no dump.
            WHEN len(culprits) > 0 THEN []
            WHEN verdict = 'missing_dump' THEN unseen_ranks || ranks
            ELSE ranks
        END::INTEGER[] AS suspects,
        _ranks_text(ranks) AS who,
        _ranks_text(waiting_ranks) || if(len(waiting_ranks) = 1, ' waits', ' wait') AS waiters
    FROM merged AS c
    INNER JOIN unseen USING (run)
    ANTI JOIN _mismatch_verdicts AS m
        ON c.run = m.run AND c.group_id = m.group_id AND c.verdict IN ('all_arrived', 'missing_dump')
),

told AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY run, verdict
            ORDER BY len(culprits) = 0, len(upstream_ranks) DESC, created_at_ns, dead_end
        ) AS place,
        _capitalised(CASE verdict
            WHEN 'missing_rank'
                THEN who || ' never entered ' || call || ', where ' || waiters || '.'
            WHEN 'stalled_device'
                THEN who || ' did not finish ' || call || ', which peers have started or completed.'
            WHEN 'missing_dump'
                THEN waiters || ' in ' || call || ', and only ' || who || ' can be absent from it.'
            WHEN 'all_arrived'
                THEN 'every member with a part in ' || call || ' entered it with matching arguments.'
            ELSE who || ' wait for each other in a circle. ' || if(
                len(culprits) > 0,
                _capitalised(_ranks_text(culprits)) || ' departed from the order of earlier calls.',
                'Earlier calls do not show who changed the order, so the dumps cannot tell.'
            )
        END) AS sentence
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
    _sorted_set(flatten(list(suspects))) AS suspect_ranks,
    flatten(list(upstream_ranks)) AS waiting_ranks,
    string_agg(sentence, ' ' ORDER BY place) FILTER (place <= 3)
    || if(count(*) > 3, ' And ' || (count(*) - 3) || ' more like these.', '')
    || if(
        verdict = 'missing_dump' AND len(culprit_ranks) = 0,
        ' Several ranks have no dump, so the others cannot tell which is at fault.', ''
    ) AS explanation,
    arg_min(if(verdict = 'stalled_device', NULL, stack_id), place) AS peer_stack_id,
    arg_min(chain, place) AS chain
FROM told
GROUP BY run, verdict;
