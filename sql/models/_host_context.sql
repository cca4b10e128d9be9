-- summary: What each host span inherits from its ancestors: depth, operator, annotation and module.
--   Work on an autograd thread inherits the annotation of the span that waits for it.
-- scope: rank
-- requires: trace
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: name VARCHAR Name as recorded.
-- column: caller_id BIGINT Its parent, or the span that waits for its autograd thread.
-- column: is_marker BOOLEAN Whether it marks a step.
-- column: depth INTEGER Number of ancestors.
-- column: op_id BIGINT The innermost operator.
-- column: op_name VARCHAR The innermost operator's name.
-- column: outer_op_id BIGINT The outermost operator.
-- column: annotation_id BIGINT The innermost user label.
-- column: annotation VARCHAR The innermost user label's name.
-- column: module_id BIGINT The innermost frame of a module.
-- column: backward_id BIGINT The innermost node of a backward pass.
-- column: call_id BIGINT The outermost operator, or in a backward pass the outermost inside its node.
WITH RECURSIVE nodes AS NOT MATERIALIZED (
    SELECT
        t.run, t.rank, t.trace_id, t.event_id, t.name,
        t.parent_id IS NULL AS is_top,
        coalesce(t.parent_id, a.caller_id) AS caller_id,
        coalesce(t.category = 'cpu_op', false) AS is_op,
        if(is_op, _is_backward(t.name), false) AS is_node,
        _is_module_frame(t.name) AS is_module,
        s.event_id IS NOT NULL AS is_marker,
        CASE
            WHEN t.category = 'user_annotation' THEN NOT is_marker AND _is_user_label(t.name)
            -- Newer releases record these as operators, which would not cover the operators inside them.
            WHEN t.category = 'cpu_op' THEN _is_compiler_phase(t.name)
            ELSE false
        END AS is_label
    FROM _host_tree AS t
    LEFT JOIN _marker_spans AS s USING (trace_id, event_id)
    LEFT JOIN _autograd_calls AS a USING (trace_id, event_id)
),

-- A recursion's join cannot spill to disk, so it gets only the spans that have children.
callers AS MATERIALIZED (
    SELECT
        trace_id, event_id, caller_id, is_top, is_op, is_label, is_node, is_module,
        if(is_op OR is_label, name, NULL) AS name
    FROM nodes AS n
    SEMI JOIN nodes AS child ON n.trace_id = child.trace_id AND n.event_id = child.caller_id
),

descent AS (
    SELECT
        trace_id, event_id,
        0 AS depth,
        if(is_op, event_id, NULL) AS op_id,
        if(is_op, name, NULL) AS op_name,
        if(is_op, event_id, NULL) AS outer_op_id,
        if(is_label, event_id, NULL) AS annotation_id,
        if(is_label, name, NULL) AS annotation,
        if(is_module, event_id, NULL) AS module_id,
        if(is_node, event_id, NULL) AS backward_id,
        if(is_op AND NOT is_node, event_id, NULL) AS call_id
    FROM callers
    WHERE caller_id IS NULL
    UNION ALL
    -- Unnested directly, the macro would be planned once for each of its fields.
    SELECT trace_id, event_id, place.*
    FROM (
        SELECT child.trace_id, child.event_id, _inherited(child, parent) AS place
        FROM descent AS parent
        INNER JOIN callers AS child
            ON parent.trace_id = child.trace_id AND parent.event_id = child.caller_id
    )
)

SELECT * EXCLUDE (place), place.*
FROM (
    SELECT
        child.run, child.rank, child.trace_id, child.event_id, child.name, child.caller_id,
        child.is_marker, _inherited(child, parent) AS place
    FROM nodes AS child
    LEFT JOIN descent AS parent
        ON parent.trace_id = child.trace_id AND parent.event_id = child.caller_id
);
