-- summary: All of a rank's work, without its waiting, under the names that `diff` gives the path.
-- scope: run
WITH pieces AS (
    SELECT
        p.run, p.rank, p.trace_id, p.event_id,
        if(p.start_ns < l.end_ns, l.event_id, NULL) AS loader_id,
        p.end_ns - p.start_ns AS work_ns,
        p.start_ns AS step_at_ns
    FROM _host_pieces AS p
    ASOF LEFT JOIN _loading_spans AS l ON p.trace_id = l.trace_id AND p.start_ns >= l.start_ns
    WHERE NOT is_waiting
),

step_spans AS (FROM _measured_spans)

-- Names come last, or both lookups would sort them.
SELECT
    p.run, p.rank, p.trace_id,
    _host_name(l.name, c.annotation, c.op_name, if(c.is_marker, NULL, c.name)) AS name,
    _plain_name(l.name, c.op_name) AS plain_name,
    work_ns, p.step, NULL::BIGINT AS event_id
FROM _with_step('pieces', 'step_spans') AS p
LEFT JOIN _loading_spans AS l ON p.trace_id = l.trace_id AND p.loader_id = l.event_id
LEFT JOIN _host_context AS c ON p.trace_id = c.trace_id AND p.event_id = c.event_id
UNION ALL
SELECT run, rank, trace_id, _gpu_name(op_name, name), NULL, duration_ns, step, event_id
FROM gpu_events_v1
WHERE kind IN ('compute', 'memory');
