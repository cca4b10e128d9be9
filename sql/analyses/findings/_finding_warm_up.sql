-- summary: Work that a job does once: in the typical steps, or else a note on the steps left out.
-- scope: run
-- requires: rows of _warm_ups
-- grain: run, code, title
WITH in_steps AS (
    SELECT run, source, sum(cost_ns) AS source_ns, list(rank) AS ranks
    FROM _path_costs
    WHERE cause = 'warm_up'
    GROUP BY ALL
),

found AS (
    SELECT
        run, NULL AS severity,
        if(
            arg_max(source, (source_ns, source)) = 'graph capture',
            'This records the capture of a graph, and not a step of the job',
            'The recording holds warm-up, most of all in ' || _short_text(arg_max(source, (source_ns, source)))
        ) AS title,
        sum(source_ns) AS cost_ns, flatten(list(ranks)) AS ranks
    FROM in_steps
    GROUP BY run
    UNION ALL
    SELECT
        run, 'note',
        _capitalised(if(count(*) = 1, 'step ', 'steps ') || _ranges(_sorted_set(list(step))))
        || if(count(*) = 1, ' is', ' are') || ' left out for ' || _duration(sum(warm_up_ns)) || ' of warm-up',
        NULL, NULL
    FROM job_steps_v2
    WHERE left_out = 'warm_up'
    GROUP BY run
)

SELECT
    run, 'warm_up' AS code, severity,
    title || coalesce('; one function has been compiled ' || versions || ' times, which may go on', '') AS title,
    cost_ns, _sorted_set(ranks) AS ranks,
    'Libraries start, kernels are loaded, compiled and tuned, and graphs are captured once, so this '
    || 'says nothing of later steps. Run a few steps first, or record with '
    || 'torch.profiler.schedule(wait=1, warmup=3, active=3).' AS advice,
    _evidence('job_steps', run, '') AS evidence_sql
FROM found
LEFT JOIN (
    SELECT run, max(version) + 1 AS versions FROM _compile_rounds GROUP BY run HAVING versions > 3 AND NOT bool_or(is_given_up)
) USING (run);
