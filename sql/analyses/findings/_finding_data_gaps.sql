-- summary: What is missing from the recording, and so weakens the other findings.
-- scope: run
-- grain: run, code, title
-- param: step_annotation VARCHAR For this query only, the spans named like this glob are the steps.
WITH unexplained (bound_by, least_frac, what, remedy) AS (
    VALUES
    (
        'gap', 0.15, 'GPU delay that nothing in the trace explains',
        'The GPU may have been running work of another process, or kernels that were not recorded.'
    ),
    (
        'untraced', 0.4, 'host time under no recorded span',
        'Profile with ProfilerActivity.CPU, and with with_stack=True or labels from record_function.'
    )
),

gaps AS (
    SELECT
        run,
        CASE code
            WHEN 'absent_ranks' THEN 'There is no data for ' || _counted(sum(count), 'rank')
            WHEN 'truncated' THEN 'The export stopped early in ' || _counted(count(*), 'file')
            ELSE _counted(count(*), 'file') || ' could not be loaded'
        END AS title,
        list(rank) AS ranks,
        min(message) AS advice,
        _evidence('problems', run, 'AND code = ' || _sql_text(code)) AS evidence_sql
    FROM problems
    WHERE severity = 'error' OR code IN ('absent_ranks', 'truncated')
    GROUP BY run, code
    UNION ALL
    SELECT
        run, 'The devices'' work was not read, so what looks like the host''s time may be a wait for them', [], min(message),
        _evidence('problems', run, 'AND code = ''unread_planes''')
    FROM problems
    ANTI JOIN _gpu_work USING (run)
    WHERE code = 'unread_planes'
    GROUP BY run
    UNION ALL
    SELECT
        run, 'There is no usable dump of ' || _ranks_text(_sorted_set(list(rank))), list(rank),
        'Those ranks cannot be judged. Collect their dumps, or read their logs.',
        _evidence('dumps', run, 'AND status <> ''present''')
    FROM dumps_v1
    WHERE status <> 'present'
    GROUP BY run
    UNION ALL
    SELECT
        run,
        if(
            count(*) = count(DISTINCT trace_id), 'There are no step markers, so each trace counts as one step'
            || if(run IN (SELECT run FROM sources WHERE _has_nvtx_steps(format)), '; --step-annotation names the NVTX range of a step', ''),
            'There are no step markers ' || if(
                list_has_any(list(rank) FILTER (source = 'whole_trace'), list(rank) FILTER (source <> 'whole_trace')), 'in some traces of ', 'on '
            ) || _ranks_text(_sorted_set(list(rank) FILTER (source = 'whole_trace')))
            || ', so their steps are not compared with the others'''
        ),
        list(rank) FILTER (source = 'whole_trace'),
        'Call profiler.step() after each step, and give the profiler a schedule; or name the span with --step-annotation.',
        _evidence('steps', run, '')
    FROM _step_spans
    GROUP BY run
    HAVING bool_or(source = 'whole_trace')
    UNION ALL
    SELECT
        run, 'No step was found, so nothing is judged', [],
        'No span is named like the `step_annotation` that was set.', _evidence('traces', run, '')
    FROM sources
    ANTI JOIN _step_spans USING (run)
    WHERE kind = 'trace' AND getvariable('step_annotation') IS NOT NULL
    GROUP BY run
    UNION ALL
    SELECT
        run,
        'The captures are of ' || max(processes) || ' different processes for one rank, so this may blend several jobs',
        list(rank), 'Unless it is one job that was restarted, ingest each with a --run of its own, and use `tracelake diff`.',
        _evidence('sources', run, 'ORDER BY rank, start_ns')
    FROM (
        SELECT run, rank, count(DISTINCT pid) AS processes FROM sources SEMI JOIN _chosen_spans USING (trace_id) GROUP BY ALL
    )
    WHERE processes > 1
    GROUP BY run
    UNION ALL
    SELECT
        run,
        _percent_text(sum(total_ns) / any_value(all_ns)) || ' of the path is ' || what,
        list(rank), remedy,
        _evidence(
            'critical_path', run, 'AND bound_by = ' || _sql_text(bound_by) || ' ORDER BY duration_ns DESC'
        )
    FROM _path_totals
    INNER JOIN unexplained USING (bound_by)
    -- There a task starts only once the queue has got to it.
    WHERE bound_by <> 'gap' OR run NOT IN (SELECT run FROM _queued_compilations)
    GROUP BY run, bound_by, least_frac, what, remedy
    HAVING sum(total_ns) >= least_frac * any_value(all_ns)
    UNION ALL
    SELECT
        run,
        _percent_text(sum(end_ns - start_ns) / any_value(all_ns)) || ' of the path is before '
        || _ranks_text(_sorted_set(list(rank))) || ' began recording steps, which may be only the profiler''s start',
        list(rank), 'Record several steps: the first is then left out.', _evidence('steps', run, 'ORDER BY start_ns')
    FROM _unbegun_path
    INNER JOIN (SELECT DISTINCT run, all_ns FROM _chosen_steps) USING (run)
    GROUP BY run
    HAVING 10 * sum(end_ns - start_ns) >= any_value(all_ns)
    UNION ALL
    -- With as many long steps as short ones, none is an outlier. A server's differ in size.
    SELECT
        run,
        'Steps take from ' || _duration(min(duration_ns)) || ' to ' || _duration(max(duration_ns))
        || ', so none is typical, and a cause may be in only some',
        [], 'Record more, or look at the long ones' || _with_steps_text(), _evidence('job_steps', run, '')
    FROM _chosen_steps
    ANTI JOIN (FROM _finding_unlike_steps WHERE code = 'step_cycle') USING (run)
    WHERE phase IS NULL
    GROUP BY run
    HAVING
        quantile_cont(duration_ns, 0.7) > 2 * quantile_cont(duration_ns, 0.3)
        OR (count(*) = 2 AND max(duration_ns) > 2 * min(duration_ns))
    UNION ALL
    SELECT
        run,
        'The one typical step takes ' || _duration(c.duration_ns) || ', and the first only ' || _duration(min(j.duration_ns))
        || ', so what is found may happen only now and then',
        [], 'Record more steps.', _evidence('job_steps', run, '')
    FROM (FROM _chosen_steps WHERE steps = 1 AND phase IS NULL AND NOT _are_steps_asked()) AS c
    INNER JOIN (FROM job_steps_v2 WHERE left_out = 'first') AS j USING (run)
    GROUP BY run, c.duration_ns
    -- A first step that is next to nothing is only the end of one.
    HAVING c.duration_ns / min(j.duration_ns) BETWEEN 1.5 AND 50
    UNION ALL
    SELECT
        run,
        if(len(long_steps) = 1, 'Step ', 'Steps ') || _ranges(long_steps) || ', left out as the last of a capture, took up to '
        || _duration(last_ns) || ', which may be the profiler stopping, or a checkpoint',
        [], 'Record a few steps more, and a pause of the job''s own will be priced.', _evidence('job_steps', run, '')
    FROM _long_lasts
    UNION ALL
    SELECT
        run, 'The trace does not name the groups of its collectives, so they were inferred',
        list(rank), 'The critical path and predictions depend on that inference.',
        _evidence('collective_coverage', run, '')
    FROM collective_coverage_v1
    WHERE inferred_calls > 0
    GROUP BY run
)

SELECT run, 'data_gap' AS code, 'note' AS severity, title, _sorted_set(ranks) AS ranks, advice, evidence_sql
FROM gaps;
