-- summary: The first lines of `analyze`: how many steps, and how long the typical ones are.
-- scope: run
-- grain: run
WITH marked AS (
    SELECT run, list(DISTINCT rank ORDER BY rank) AS ranks, mode(source) AS source
    FROM _step_spans
    GROUP BY run
),

chosen AS (SELECT run, any_value(phase) AS phase FROM _chosen_steps GROUP BY run),

-- A number may be that of a typical step in one trace, and of one that is left out in another.
own_numbers AS (
    SELECT run, list(step ORDER BY step) AS numbers
    FROM (
        SELECT s.run, step
        FROM _step_spans AS s
        LEFT JOIN _chosen_spans AS c USING (trace_id, step)
        GROUP BY ALL
        HAVING count(c.run) = count(*)
    )
    GROUP BY run
)

SELECT
    run, marked.ranks, source, chosen.phase,
    run IN (SELECT run FROM _gpu_work) AS has_gpu,
    count(DISTINCT capture) AS captures,
    count(*) AS steps,
    median(duration_ns) FILTER (is_typical) AS median_ns,
    avg(duration_ns) FILTER (is_typical) AS mean_ns,
    min(duration_ns) FILTER (is_typical) AS min_ns,
    max(duration_ns) FILTER (is_typical) AS max_ns,
    avg(warm_up_ns) FILTER (is_typical) AS warm_up_ns,
    max(backlog_ns) AS backlog_ns,
    coalesce(sum(pause_ns) FILTER (j.phase = 'prefill'), 0)::BIGINT AS idle_ns,
    list({'step': step, 'why': left_out} ORDER BY capture, step) FILTER (left_out <> 'first') AS left_out,
    list_filter(list(duration_ns) FILTER (j.left_out = 'first'), lambda ns: _is_long_first(ns, max_ns)) AS long_firsts_ns,
    -- Where what is left out would show in sums over the recording, they keep to these steps. Asking for a
    -- phase leaves a backlog out already.
    if(
        10 * (
            coalesce(sum(duration_ns) FILTER (j.left_out <> 'first'), 0) + coalesce(list_sum(long_firsts_ns), 0)
            + if(chosen.phase IS NULL, sum(j.backlog_ns), 0)
        ) > sum(duration_ns),
        any_value(numbers), NULL
    ) AS summed_steps
FROM (SELECT * EXCLUDE (ranks), end_ns - start_ns AS duration_ns FROM _job_steps) AS j
INNER JOIN marked USING (run)
INNER JOIN chosen USING (run)
LEFT JOIN own_numbers USING (run)
WHERE j.phase IS NOT DISTINCT FROM chosen.phase
GROUP BY run, marked.ranks, source, chosen.phase;
