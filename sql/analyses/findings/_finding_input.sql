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
)

SELECT
    run,
    'input_starvation' AS code,
    'The job waits for its input' || coalesce(', nearly all of it in step ' || any_value(lone_step), '')
    || if(sum(blamed_ns) > 0, ', also on ranks that are not slow', '') AS title,
    sum(p.cost_ns) AS cost_ns,
    -- The path shows only the straggler's loading.
    if(sum(blamed_ns) > 0, NULL, _sorted_set(list(rank))) AS ranks,
    'Load the next batch while this one runs: more DataLoader workers (num_workers), a larger '
    || 'prefetch_factor, persistent_workers=True, or faster storage.' AS advice,
    _evidence('data_loading', run, '') AS evidence_sql
FROM _path_costs AS p
LEFT JOIN lone_waits USING (run)
WHERE cause = 'input_starvation'
GROUP BY run;
