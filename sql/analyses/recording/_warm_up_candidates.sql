-- summary: Everything that looks like warm-up. One may lie inside another.
-- scope: rank
SELECT *, true AS can_recur, false AS is_named FROM _slow_firsts
UNION ALL
SELECT *, true, true FROM _preparations
UNION ALL
-- Without a first step to leave out, it is each program's first compilation that is expected.
SELECT run, rank, trace_id, event_id, 'compiling ' || coalesce(program, 'a program'), start_ns, end_ns, false, false
FROM _xla_cache_misses
SEMI JOIN (FROM _step_spans WHERE source = 'whole_trace') USING (trace_id)
WHERE NOT has_run
QUALIFY row_number() OVER (PARTITION BY trace_id, program ORDER BY start_ns) = 1
UNION ALL
-- A server that starts captures one graph after another, and replays none.
SELECT
    * REPLACE ('graph capture' AS name),
    count(*) OVER (PARTITION BY trace_id) >= 3 AND trace_id IN (SELECT trace_id FROM _span_names WHERE _is_graph_launch(name)),
    true
FROM _graph_captures;
