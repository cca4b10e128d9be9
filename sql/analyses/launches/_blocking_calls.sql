-- summary: Each call in which the host blocks on the GPU, with where it came from.
-- scope: rank
-- requires: rows of _host_tree WHERE _is_api_call(category) AND (_waits_for(name) IS NOT NULL OR _is_copy_call(name) OR _is_launch_call(name))
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: name VARCHAR Name as recorded.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: op_name VARCHAR The innermost operator's name.
-- column: outer_op_name VARCHAR The outermost operator's name.
-- column: annotation VARCHAR The innermost user label's name.
-- column: step BIGINT Step number; NULL outside every step.
-- column: caller_id BIGINT The operator that blocks, or without one the call itself.
-- column: caller_name VARCHAR Its name.
-- column: caller_start_ns BIGINT Its start.
-- column: caller_end_ns BIGINT Its end.
WITH blocking AS (
    SELECT trace_id, event_id FROM _sync_calls WHERE waits_for <> 'stream_wait'
    UNION
    SELECT trace_id, event_id FROM _copy_waits
    UNION
    SELECT trace_id, event_id FROM _launch_waits
),

calls AS (
    SELECT
        t.run, t.rank, t.trace_id, t.event_id, t.name, t.start_ns, t.end_ns,
        op.name AS op_name, outer_op.name AS outer_op_name, label.name AS annotation,
        -- What the user called, as `.cpu()`, which both copies and waits.
        CASE WHEN _is_aten(outer_op.name) THEN outer_op WHEN _is_aten(op.name) THEN op ELSE t END AS caller,
        t.start_ns AS step_at_ns
    FROM _host_tree AS t
    SEMI JOIN blocking USING (trace_id, event_id)
    -- A driver call inside a runtime call is the same wait.
    ANTI JOIN blocking AS parent ON t.trace_id = parent.trace_id AND t.parent_id = parent.event_id
    INNER JOIN _host_context AS c ON t.trace_id = c.trace_id AND t.event_id = c.event_id
    LEFT JOIN _host_tree AS op ON t.trace_id = op.trace_id AND c.op_id = op.event_id
    LEFT JOIN _host_tree AS outer_op
        ON t.trace_id = outer_op.trace_id AND c.outer_op_id = outer_op.event_id
    LEFT JOIN _host_tree AS label ON t.trace_id = label.trace_id AND c.annotation_id = label.event_id
),

step_spans AS (SELECT * FROM _step_spans)

SELECT
    * EXCLUDE (caller), caller.event_id AS caller_id, caller.name AS caller_name,
    caller.start_ns AS caller_start_ns, caller.end_ns AS caller_end_ns
FROM _with_step('calls', 'step_spans');
