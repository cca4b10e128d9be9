-- summary: Loading data on the critical path, with all that runs under the loader.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'input_starvation'
-- grain: run, code, title
WITH by_step AS (SELECT run, capture, step, sum(time_ns) AS step_ns FROM _step_causes WHERE cause = 'input_starvation' GROUP BY ALL),

lone_waits AS (
    SELECT run, arg_max(step, step_ns) AS lone_step
    FROM by_step
    SEMI JOIN (FROM _chosen_steps WHERE steps > 1) USING (run)
    GROUP BY run
    HAVING max(step_ns) >= 0.8 * sum(step_ns)
),

loading AS MATERIALIZED (FROM data_loading_v1 SEMI JOIN _chosen_spans USING (trace_id, step)),

lone_ranks AS (
    SELECT run, arg_max(rank, loading_ns) AS lone_rank
    FROM (SELECT run, rank, avg(total_ns) AS loading_ns FROM loading GROUP BY ALL)
    GROUP BY run
    HAVING max(loading_ns) >= 5 * max(loading_ns, 2)[2]
),

starts AS (SELECT *, start_ns AS step_at_ns FROM _loader_starts),

evaluations AS (
    SELECT run, count(DISTINCT job_step) FILTER (is_extra) AS extra_steps
    FROM loading
    INNER JOIN (SELECT trace_id, step, job_step FROM _chosen_spans) USING (trace_id, step)
    LEFT JOIN (SELECT trace_id, step, true AS is_extra FROM _extra_fetches) USING (trace_id, step)
    GROUP BY run
    HAVING 2 * sum(total_ns) FILTER (is_extra) > sum(total_ns)
),

-- A whole trace may hold the one start that any job has.
step_spans AS (FROM _step_spans WHERE source <> 'whole_trace'),

restarts AS (
    SELECT run, 2 * sum(starting_ns) > sum(total_ns) AS is_restarting, 2 * sum(starting_ns + fetch_ns) > sum(total_ns) AS is_at_starts
    FROM loading
    LEFT JOIN (
        SELECT trace_id, step, sum(starting_ns) AS starting_ns, sum(fetch_ns) AS fetch_ns
        FROM _with_step('starts', 'step_spans')
        GROUP BY ALL
    ) USING (trace_id, step)
    GROUP BY run
),

-- A server's queue has labels such as `get_batch` too.
servers AS (
    SELECT run, true AS may_serve
    FROM _training_ranks
    ANTI JOIN (FROM _span_names WHERE _is_batch_fetch(name) OR (category = 'user_annotation' AND _is_training_label(name))) USING (run)
    GROUP BY run
    HAVING bool_and(has_backward IS false)
)

SELECT
    run,
    'input_starvation' AS code,
    'The job waits for its input' || coalesce(', nearly all of it in step ' || any_value(lone_step), '')
    || coalesce(', above all on rank ' || any_value(lone_rank), if(sum(blamed_ns) > 0, ', also on ranks that are not slow', '')) AS title,
    sum(p.cost_ns) AS cost_ns,
    -- The path shows only the straggler's loading.
    if(sum(blamed_ns) > 0 AND any_value(lone_rank) IS NULL, NULL, _sorted_set(list(rank))) AS ranks,
    coalesce(
        'Most of it is in ' || _counted(any_value(extra_steps), 'step') || ' with far more batches than the rest, as an evaluation has: look at that loader. ', ''
    ) || CASE
        WHEN bool_or(is_restarting) THEN 'Most of it is the workers starting anew for an epoch, which persistent_workers=True spares. '
        WHEN bool_or(is_at_starts)
            THEN 'Most of it is the first batch of an epoch, which more workers do not hasten. Set persistent_workers=True, '
            || 'or make epochs longer. For the rest: '
        WHEN sum(blamed_ns) = 0 AND any_value(lone_rank) IS NOT NULL AND count(extra_steps) = 0
            THEN 'Compare that rank''s data and storage with the others'', whose loaders may be nearly as slow, and catch up while they wait. '
        WHEN bool_or(may_serve)
            THEN 'Nothing trains here. If this is a server, it waits for requests or their preprocessing: send more, or speed that up. Otherwise: '
        ELSE ''
    END || 'Load the next batch while this one runs: more DataLoader workers (num_workers), a larger '
    || 'prefetch_factor, persistent_workers=True, or faster storage.' AS advice,
    _evidence('data_loading', run, '') AS evidence_sql
FROM _path_costs AS p
LEFT JOIN lone_waits USING (run)
LEFT JOIN lone_ranks USING (run)
LEFT JOIN restarts USING (run)
LEFT JOIN evaluations USING (run)
LEFT JOIN servers USING (run)
-- Then that rank's own finding has all that is to be gained.
ANTI JOIN (
    SELECT run, unnest(ranks) AS lone_rank FROM _blame INNER JOIN _blamed_ranks USING (run, scenario) WHERE code = 'straggler' AND _is_loading(cause)
) USING (run, lone_rank)
WHERE cause = 'input_starvation'
GROUP BY run;
