-- summary: A verdict for each group's earliest mismatch.
-- scope: run
-- requires: dump or log
-- stored: yes
-- grain: run, group_id, verdict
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
-- column: hint VARCHAR As in `hang_verdicts`.
WITH earliest AS (
    SELECT
        e.* REPLACE (
            e.is_majority AND shortcut_seq IS NULL AND run NOT IN (SELECT run FROM _log_doubts WHERE NOT is_about_silence)
                AS is_majority
        ),
        if(
            e.is_majority,
            'At #' || shortcut_seq || ' the majority passed over the call that came next in earlier steps, so one cannot '
            || 'tell which side is wrong.',
            NULL
        ) AS doubt,
        if(e.is_majority, others_extra, skip) AS shift,
        if(
            is_alone_usual AND NOT e.is_majority,
            _capitalised(_ranks_text(ranks)) || ' made the call that came next in earlier steps, ' || if(
                bool_or(e.is_majority) OVER (PARTITION BY run, group_id),
                'and the others did not. They may have had fewer batches, skipped one or stopped early.',
                'so look first at the other side.'
            ),
            NULL
        ) AS habit
    FROM _earliest_mismatches AS e
    LEFT JOIN _dispute_histories USING (run, group_id, ranks)
),

judged AS (
    SELECT
        run, group_id, process_group, seq,
        min(aspect) || '_mismatch' AS verdict,
        arg_max(op, (is_majority, op)) AS op,
        min(created_at_ns) AS created_at_ns,
        bool_or(is_majority) AS is_decided,
        _sorted_set(flatten(list(ranks) FILTER (NOT is_majority))) AS blamed_ranks,
        _sorted_set(flatten(list(ranks) FILTER (is_majority))) AS majority_ranks,
        string_agg(
            _ranks_text(ranks) || if(aspect = 'op', ' called ', ' passed ') || value,
            '; ' ORDER BY is_majority, ranks
        ) AS camps,
        min(doubt) AS doubt,
        coalesce(max(shift), min(habit)) AS hint
    FROM earliest
    GROUP BY run, group_id, process_group, seq
),

peers AS (
    SELECT j.run, j.group_id, mode(stack_id ORDER BY stack_id) AS stack_id
    FROM judged AS j
    INNER JOIN _dump_calls AS c USING (run, group_id, seq)
    WHERE j.is_decided AND NOT c.is_point_to_point AND c.batch_position = 0 AND NOT list_contains(j.blamed_ranks, c.rank)
    GROUP BY ALL
),

waiting AS (
    SELECT w.run, b.group_id, flatten(list(DISTINCT w.upstream_ranks)) AS ranks
    FROM _wait_causes AS w
    INNER JOIN _blocks AS b ON w.run = b.run AND w.node = b.call_node
    GROUP BY ALL
)

SELECT
    j.run, j.verdict, j.group_id, j.process_group, j.seq, j.op, j.created_at_ns,
    if(is_decided, blamed_ranks, []) AS culprit_ranks,
    if(is_decided, [], blamed_ranks) AS suspect_ranks,
    majority_ranks || coalesce(waiting.ranks, []) AS waiting_ranks,
    'At ' || _call_text(if(j.verdict = 'op_mismatch', 'call', j.op), j.seq, NULL, j.process_group, g.description)
    || ', ' || camps || '.'
    || if(is_decided, '', coalesce(
        ' ' || j.doubt,
        (SELECT ' ' || d.doubt FROM _log_doubts AS d WHERE d.run = j.run AND NOT is_about_silence),
        ' No camp is larger, so one cannot tell which is wrong.'
    )) AS explanation,
    peers.stack_id AS peer_stack_id,
    if(j.doubt IS NULL, j.hint, NULL) AS hint
FROM judged AS j
INNER JOIN _groups AS g USING (run, group_id)
LEFT JOIN waiting USING (run, group_id)
LEFT JOIN peers USING (run, group_id);
