-- summary: Everything that looks like warm-up. One may lie inside another.
-- scope: rank
SELECT *, true AS can_recur, false AS is_named FROM _slow_firsts
UNION ALL
SELECT *, true AS can_recur, true AS is_named FROM _preparations
UNION ALL
-- Without a first step to leave out, it is each program's first compilation that is expected.
SELECT
    run, rank, trace_id, event_id, 'compiling ' || coalesce(program, 'a program'), start_ns, end_ns,
    false AS can_recur, false AS is_named
FROM _xla_cache_misses
SEMI JOIN (FROM _step_spans WHERE source = 'whole_trace') USING (trace_id)
WHERE NOT has_run
QUALIFY row_number() OVER (PARTITION BY trace_id, program ORDER BY start_ns) = 1
UNION ALL
-- A server captures its graphs as it starts, or as it first meets each size, and then only replays them.
SELECT
    c.* REPLACE ('graph capture' AS name),
    coalesce(count(*) OVER own >= 3 AND max(end_ns) OVER own - first_ns > (last_ns - first_ns) * 2 / 3, false) AS can_recur,
    true AS is_named
FROM _graph_captures AS c
LEFT JOIN (
    SELECT trace_id, min(start_ns) AS first_ns, max(end_ns) AS last_ns FROM _span_names WHERE _is_graph_launch(name) GROUP BY trace_id
) USING (trace_id)
WINDOW own AS (PARTITION BY trace_id);
