-- summary: Each call that the logs show a rank to be in. A rank can time out in several groups at once.
-- scope: run
-- requires: log
-- stored: yes
-- grain: run, rank, call_node
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: group_id VARCHAR Identifies the group across ranks; the rank's own where the log does
--   not.
-- column: process_group VARCHAR The group's name.
-- column: description VARCHAR Such as `default_pg`.
-- column: is_world BOOLEAN Whether every rank is a member.
-- column: is_let_down BOOLEAN Whether it lost a peer without timing out.
-- column: is_transfer BOOLEAN Whether its traceback shows a send or receive over gloo.
-- column: seq BIGINT Sequence number.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: input_elements BIGINT Elements passed in.
-- column: output_elements BIGINT Elements expected back.
-- column: dtype VARCHAR Their type, where the line has it.
-- column: call VARCHAR The call in words.
-- column: call_node VARCHAR The call's node in the wait-for graph.
-- column: quotation VARCHAR The line that shows it.
-- column: place BIGINT Order among the rank's, the longest wait first.
WITH messages AS MATERIALIZED (FROM _judged_log WHERE rank IS NOT NULL),

timeouts AS (
    SELECT DISTINCT ON (run, rank, member, seq, messages.op) * REPLACE (coalesce(op, 'a call that timed out') AS op)
    FROM messages
    WHERE shows_call
    ORDER BY run, rank, member, seq, messages.op, process_group IS NULL, kind <> 'timeout', path, record_id
),

-- A group is told by its name, unless two ranks have one place in it. One without a name is the
-- world if most ranks are in it, each in its own place and about as far as the others. The first
-- ranks have their own places in a smaller group too, so they must be in the call of a later one.
told AS (
    SELECT
        t.*,
        _compared_dtype(message) AS dtype,
        NOT _is_numbered_alone(op) AND seq IS NOT NULL AS is_shared,
        is_shared AND process_group IS NOT NULL
        AND count(DISTINCT member) OVER alike = count(DISTINCT rank) OVER alike AS is_named,
        is_shared AND (process_group = '0' OR (
            bool_and(member = rank) OVER alike AND 2 * count(DISTINCT rank) OVER alike > w.size
            AND max(seq) OVER alike - min(seq) OVER alike <= 1
            AND (local_group_id IS NOT NULL OR _is_compared_call(message) OR 2 * max(member) OVER same_call >= w.size)
        )) IS true AS is_world
    FROM timeouts AS t
    INNER JOIN _log_world AS w USING (run)
    WINDOW alike AS (
        PARTITION BY run, process_group, if(process_group IS NULL, local_group_id, NULL), _is_numbered_alone(op)
    ), same_call AS (PARTITION BY run, process_group, seq, op, input_elements)
),

-- Without the line of its time-out, a rank's counters or its own signal still show that it waits.
answers AS (
    SELECT DISTINCT ON (run, rank)
        run, rank, quotation,
        kind = 'counters' OR last_completed < last_enqueued AS is_known,
        if(is_known, 'call', 'a call') AS op,
        if(is_known, m.process_group, NULL) AS process_group,
        if(is_known, m.group_description, NULL) AS group_description,
        if(is_known, coalesce(m.seq, last_completed + 1), NULL) AS seq,
        is_known AND m.process_group IS NOT NULL AS is_named,
        is_known AND m.process_group = '0' AS is_world
    FROM messages AS m
    ANTI JOIN timeouts USING (run, rank)
    WHERE kind = 'counters' OR (kind = 'dump_signal' AND (is_known OR contains(message, 'local rank')))
    ORDER BY run, rank, kind, path, record_id
),

-- Its peers' answers name the first to time out, even if its own log is missing.
signalling AS (
    SELECT DISTINCT ON (run, rank) run, rank, 'a call' AS op, quotation
    FROM (SELECT * REPLACE (_signalling_rank(message) AS rank) FROM messages WHERE kind = 'dump_signal')
    ANTI JOIN timeouts USING (run, rank)
    ANTI JOIN answers USING (run, rank)
    WHERE rank < _most_ranks()
    ORDER BY run, rank, path, record_id
),

-- An error that was only logged, or that came before ranks had their prefix, counts once a rank has exited after one.
exited_after_waits AS (
    SELECT run
    FROM messages
    GROUP BY run, rank
    HAVING bool_or(_ends_a_wait(message)) AND NOT bool_or(is_uncaught IS true) AND bool_or(_is_exit(kind) AND _is_failure_status(exit_code))
),

-- A rank whose call failed for want of a peer has waited for it too, unless it came late itself or the
-- scheduler had ended that peer.
let_down AS (
    SELECT DISTINCT ON (run, rank)
        run, rank, quotation,
        NOT (_tells_of_time_out(message) OR is_trap) AS is_let_down, coalesce(m.op <> 'barrier', false) AND NOT is_garbled_object AS is_transfer,
        CASE WHEN NOT is_transfer THEN 'a call' WHEN m.op = 'coalesced' THEN 'a send or recv' ELSE 'a ' || m.op END || CASE
            WHEN _tells_of_time_out(message) OR is_trap THEN ' that timed out'
            WHEN _tells_of_other_model(message) OR _tells_of_other_path(message) OR is_garbled_object THEN ' that failed'
            ELSE ' that lost its peer'
        END AS op
    FROM messages AS m
    ANTI JOIN timeouts USING (run, rank)
    ANTI JOIN answers USING (run, rank)
    ANTI JOIN signalling USING (run, rank)
    ANTI JOIN (FROM _log_crashes WHERE is_fatal) USING (run, rank)
    ANTI JOIN (SELECT run, unnest(_missed_ranks(message)) AS rank FROM messages WHERE rank = 0) USING (run, rank)
    WHERE kind IN ('error', 'alarm') AND (_may_be_of_a_peer(message) OR is_trap OR is_garbled_object)
        AND (is_uncaught OR (
            run NOT IN (SELECT run FROM timeouts)
            AND ((kind = 'error' AND _is_from_gloo(message)) OR (_ends_a_wait(message) AND run IN (FROM exited_after_waits)))
        ))
        AND NOT (follows_cancellation AND run IN (SELECT run FROM _judged_log WHERE _is_by_scheduler(message)))
    ORDER BY run, rank, kind = 'alarm', path, record_id
),

waits AS (FROM told UNION ALL BY NAME FROM answers UNION ALL BY NAME FROM signalling UNION ALL BY NAME FROM let_down),

dumped AS (SELECT run, process_group, group_id, unnest(ranks) AS rank FROM dump_groups_v1),

identified AS (
    SELECT
        w.*,
        CASE
            WHEN is_named THEN coalesce(dumped.group_id, process_group)
            WHEN is_world THEN concat('world ', local_group_id)
            ELSE 'of rank ' || rank
        END AS group_id
    FROM waits AS w
    LEFT JOIN dumped USING (run, process_group, rank)
)

SELECT DISTINCT ON (run, rank, call_node)
    run, rank, group_id, process_group,
    group_description AS description,
    coalesce(is_world, false) AS is_world,
    coalesce(is_let_down, false) AS is_let_down,
    coalesce(is_transfer, false) AS is_transfer,
    seq, op, input_elements, output_elements, dtype,
    _call_text(op, seq, NULL, process_group, group_description) AS call,
    concat('call ', group_id, ' ', seq) AS call_node,
    quotation,
    row_number() OVER (
        PARTITION BY run, rank ORDER BY clock_s - waited_ns // 1000000000, path, record_id, group_id
    ) AS place
FROM identified
ORDER BY run, rank, call_node, place;
