-- summary: Everything that looks like warm-up. One may lie inside another.
-- scope: rank
SELECT *, true AS can_recur FROM _slow_firsts
UNION ALL
SELECT *, true FROM _preparations
UNION ALL
-- Without a first step to leave out, it is each program's first compilation that is expected.
SELECT run, rank, trace_id, event_id, 'compiling ' || coalesce(program, 'a program'), start_ns, end_ns, false
FROM _xla_cache_misses
SEMI JOIN (FROM _step_spans WHERE source = 'whole_trace') USING (trace_id)
WHERE NOT has_run
QUALIFY row_number() OVER (PARTITION BY trace_id, program ORDER BY start_ns) = 1
UNION ALL
SELECT * REPLACE ('graph capture' AS name), false FROM _graph_captures;
