-- summary: Compiling or tuning that keeps coming back in a job, though each rank has it seldom. All ranks wait for it.
-- scope: run
-- requires: rows of _span_names WHERE _is_torch_compile(name) OR _is_kernel_tuning(name)
-- stored: yes
-- grain: run, name
-- column: run VARCHAR Run name.
-- column: name VARCHAR Name as recorded.
WITH step_spans AS (FROM _step_spans),

found AS (SELECT run, trace_id, name, start_ns AS step_at_ns FROM _preparations WHERE _is_torch_compile(name) OR _is_kernel_tuning(name)),

-- Each rank compiles a function once, and once more for dynamic shapes.
expected AS (SELECT trace_id, step FROM _compile_rounds GROUP BY ALL HAVING max(version) <= 1),

places AS (
    SELECT DISTINCT run, name, step - first_step AS place, steps
    FROM _with_step('found', 'step_spans')
    ANTI JOIN expected USING (trace_id, step)
    INNER JOIN (
        SELECT trace_id, min(step) AS first_step, max(count(*)) OVER (PARTITION BY run) AS steps FROM step_spans GROUP BY run, trace_id
    ) USING (trace_id)
    WHERE step > first_step
)

SELECT run, name
FROM (SELECT *, lag(place, 1, 0) OVER (PARTITION BY run, name ORDER BY place) AS previous FROM places)
GROUP BY run, name
HAVING (count(*) FILTER (place > previous + 1) >= 3 OR count(*) >= 4) AND 3 * (max(place) + 1) > 2 * max(steps);
