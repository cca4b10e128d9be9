-- summary: The timeline's slices with their names and arguments, parents first. Those on the
--   critical path, and members of matched collectives, say so.
-- scope: run
-- grain: run, trace_id, event_id
WITH critical AS (
    SELECT trace_id, event_id, sum(duration_ns)::BIGINT AS critical_ns
    FROM _path_segments
    SEMI JOIN _timeline_steps USING (run, capture, step)
    -- A delay names the event that was late, but is not time in it.
    WHERE bound_by NOT IN ('launch', 'gap')
    GROUP BY ALL
)

SELECT
    s.run, s.trace_id, s.event_id, e.phase, e.category, e.name, s.pid, s.tid, s.start_ns,
    e.duration_ns, e.args,
    CASE WHEN c.critical_ns IS NOT NULL OR a.collective_id IS NOT NULL THEN json_merge_patch(
        '{}',
        json_object(
            'critical', if(c.critical_ns IS NULL, NULL, 1),
            'critical_ns', c.critical_ns,
            'collective_id', a.collective_id::VARCHAR
        )
    ) END AS extra_args
FROM _timeline_slices AS s
INNER JOIN events AS e USING (rank, trace_id, event_id)
LEFT JOIN critical AS c USING (trace_id, event_id)
LEFT JOIN _arrivals AS a USING (trace_id, event_id)
ORDER BY s.tid, s.start_ns, s.end_ns DESC, s.event_id;
