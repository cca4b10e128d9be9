-- summary: The places in the program where some rank pauses with no recorded reason, and every
--   rank's passage there, on the aligned clock. A place is the start of a GPU event, or the start
--   or end of a span, known by its name and its number in the step.
-- scope: run
-- grain: run, trace_id, node
WITH main AS (SELECT trace_id, thread FROM _host_threads WHERE is_main),

spans AS NOT MATERIALIZED (
    SELECT
        t.trace_id, thread, event_id, t.start_ns, t.end_ns, position, category,
        if(_marker_preference(category, t.name) IS NULL, t.name, '') AS name
    FROM _host_tree AS t
    SEMI JOIN main USING (trace_id, thread)
),

recorded AS (
    SELECT trace_id, thread, start_ns, end_ns FROM _host_waits
    UNION ALL
    SELECT trace_id, caller_thread, start_ns, resumed_ns FROM _hand_offs
),

unexplained AS MATERIALIZED (
    SELECT s.*
    FROM (
        FROM _host_slices SEMI JOIN main USING (trace_id, thread)
        WHERE end_ns - start_ns >= _least_stall_ns()
    ) AS s
    ASOF LEFT JOIN recorded AS r ON s.trace_id = r.trace_id AND s.thread = r.thread AND s.end_ns > r.start_ns
    WHERE coalesce(r.end_ns <= s.start_ns, true)
),

pauses AS MATERIALIZED (
    SELECT DISTINCT ON (u.trace_id, u.start_ns)
        u.trace_id, coalesce(next.event_id, owner.event_id) AS event_id,
        if(next.event_id IS NULL, 'end', 'start') AS side,
        if(next.event_id IS NULL, owner.name, next.name) AS name,
        u.start_ns AS paused_ns,
        nullif(owner.name, '') AS label,
        coalesce(previous.name, '') AS previous_name
    FROM unexplained AS u
    LEFT JOIN spans AS owner ON u.trace_id = owner.trace_id AND u.event_id = owner.event_id
    LEFT JOIN spans AS next
        ON u.trace_id = next.trace_id AND if(owner.end_ns = u.end_ns, NULL, u.end_ns) = next.start_ns
    LEFT JOIN spans AS previous
        ON u.trace_id = previous.trace_id AND if(owner.start_ns = u.start_ns, NULL, u.start_ns) = previous.end_ns
    WHERE NOT coalesce(_is_api_call(owner.category) OR _is_aten(owner.name), false)
    ORDER BY u.trace_id, u.start_ns, next.position, previous.position
),

step_spans AS (FROM _step_spans),

on_host AS (
    SELECT
        s.trace_id, s.thread, s.event_id, side, s.name, s.start_ns AS step_at_ns,
        if(side = 'start', s.start_ns, s.end_ns) AS left_ns
    FROM spans AS s
    INNER JOIN (SELECT DISTINCT name, side FROM pauses) USING (name)
),

passages AS (
    SELECT
        trace_id, thread, step, side, h.name, left_ns, paused_ns, label, previous_name,
        _node(event_id, 'reach_' || side) AS reach_node, _node(event_id, 'pass_' || side) AS node
    FROM _with_step('on_host', 'step_spans') AS h
    LEFT JOIN pauses USING (trace_id, event_id, side)
    UNION ALL
    SELECT trace_id, NULL, a.step, 'gpu', name, a.start_ns, ready_ns, NULL, NULL, NULL, _node(event_id, 'start')
    FROM _activities AS a
    LEFT JOIN _gpu_gaps USING (trace_id, event_id)
    WHERE name IN (SELECT name FROM _activities SEMI JOIN _gpu_gaps USING (trace_id, event_id))
)

SELECT
    t.run, t.rank, t.capture, trace_id, thread, step, step + step_offset AS job_step, name, reach_node, node,
    hash(
        t.run, t.capture, first_rank, side, name,
        row_number() OVER (PARTITION BY trace_id, step, side, name ORDER BY left_ns, node)
    ) AS place,
    t.offset_ns,
    coalesce(paused_ns, left_ns) - t.offset_ns AS arrived_ns,
    left_ns - t.offset_ns AS left_ns,
    label, previous_name
FROM passages
INNER JOIN _aligned_traces AS t USING (trace_id)
INNER JOIN clock_offsets_v1 USING (run, capture, rank)
WHERE step IS NOT NULL AND first_rank IS NOT NULL;
