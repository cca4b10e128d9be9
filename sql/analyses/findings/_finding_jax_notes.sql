-- summary: Notes on a JAX profile: steps of several kinds, lost executions, and a CPU, where XLA's work is not on the critical path.
-- scope: run
-- requires: xplane
-- grain: run, code, title
WITH step_spans AS MATERIALIZED (FROM _step_spans SEMI JOIN _chosen_spans USING (trace_id, step)),

collectives AS (FROM _xla_host_work WHERE is_collective),

waiting AS (
    SELECT run, rank, sum(covered_ns) AS comm_ns FROM _with_reach('collectives', trace_id) GROUP BY ALL
),

calls AS (
    SELECT run, rank, trace_id, event_id, start_ns, end_ns, start_ns AS step_at_ns
    FROM events
    ANTI JOIN _gpu_work USING (run)
    WHERE category = 'cpu_op' AND _is_jitted_call(name)
),

outer_calls AS (FROM _outermost('calls', event_id)),

dispatches AS (
    SELECT s.run, count(c.event_id) AS programs, sum(c.end_ns - c.start_ns) / any_value(s.end_ns - s.start_ns) AS step_frac
    FROM step_spans AS s
    LEFT JOIN (FROM _with_step('outer_calls', 'step_spans')) AS c USING (trace_id, step)
    WHERE source <> 'whole_trace'
    GROUP BY s.run, trace_id, step
),

-- Every GPU of a host has a copy of what the calling thread launched.
launches AS (
    SELECT run, name, coalesce(bool_or(contains(args, '"xla_module"')), false) AS has_work
    FROM events
    WHERE category = 'cpu_op' AND _launched_program(name) IS NOT NULL
    GROUP BY run, name, start_ns, end_ns
)

SELECT
    run, 'data_gap' AS code, 'note' AS severity,
    'XLA runs for about ' || _duration(work_ns) || ' a step, but the steps do not wait for it and time only the dispatch; '
    || 'cannot tell how long one takes' AS title,
    'On a CPU, call jax.block_until_ready inside each step.' AS advice,
    _evidence('steps', run, '') AS evidence_sql
FROM _dispatch_only
UNION ALL
SELECT
    run, 'data_gap', 'note',
    'Steps named ' || _span_text(min(name)) || ' and ' || _span_text(max(name)) || ' are judged as if alike',
    'Choose one kind with --step-annotation.', _evidence('steps', run, '')
FROM step_spans
WHERE NOT is_chosen_marker
GROUP BY run
HAVING count(DISTINCT regexp_replace(name, '\d+', '', 'g')) > 1
UNION ALL
SELECT
    run, 'data_gap', 'note',
    'Collectives on a CPU are not matched, so cannot tell who waits for whom, and costs may be too low' || if(
        max(comm_ns) > 2 * min(comm_ns),
        '. Rank ' || arg_min(rank, comm_ns) || ' may be the slow one: it spends ' || _duration(min(comm_ns)) || ' in them, and rank '
        || arg_max(rank, comm_ns) || ' ' || _duration(max(comm_ns)),
        ''
    ),
    'Compare the time of each label between the ranks.', _evidence('call_tree', run, 'AND category = ''user_annotation''')
FROM waiting
GROUP BY run
HAVING count(*) > 1
UNION ALL
SELECT
    run, 'data_gap', 'note',
    'GPU records are lost: ' || count(*) FILTER (NOT has_work) || ' of ' || count(*) || ' launches of '
    || _short_text(_launched_program(name)) || ' have no kernel, so steps or GPUs are missing',
    'Record fewer steps, wait for the GPUs before the profiler stops, and try a newer JAX.', _evidence('xla_modules', run, '')
FROM launches
ANTI JOIN (FROM _lost_launches WHERE lost > 0) USING (run)
GROUP BY run, name
HAVING bool_or(has_work) AND count(*) FILTER (NOT has_work) >= greatest(4, count(*) / 2)
QUALIFY row_number() OVER (PARTITION BY run ORDER BY count(*) DESC, name) = 1
UNION ALL
SELECT
    run, 'launch_bound', 'note', 'A step dispatches ' || median(programs)::BIGINT || ' programs, one by one',
    'Put jax.jit around the whole step, so that XLA runs it as one.', _evidence('operator_stats', run, '')
FROM dispatches
GROUP BY run
HAVING median(programs) >= 30 AND median(step_frac) >= 0.1;
