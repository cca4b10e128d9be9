-- summary: The steps of a training job that are labelled as evaluation and compute no gradients.
--   Lightning's profiler counts each validation batch as a step.
-- scope: run
-- requires: rows of _span_names WHERE category IN ('user_annotation', 'step_marker') AND _is_evaluation_label(name)
-- grain: run, trace_id, step
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
WITH names AS MATERIALIZED (
    SELECT DISTINCT run, category, name, category = 'cpu_op' AS is_backward
    FROM _span_names
    WHERE (category = 'cpu_op' AND _is_backward(name)) OR (category = 'user_annotation' AND _is_evaluation_label(name))
),

telling AS MATERIALIZED (FROM names QUALIFY count(DISTINCT is_backward) OVER (PARTITION BY run) = 2),

spans AS (
    SELECT run, rank, trace_id, is_backward, start_ns AS step_at_ns
    FROM events
    INNER JOIN _few('telling') USING (run, category, name)
),

step_spans AS (FROM _step_spans)

SELECT run, trace_id, step
FROM _with_step('spans', 'step_spans')
WHERE step IS NOT NULL
GROUP BY ALL
HAVING NOT bool_or(is_backward)
UNION
-- JAX records no backward pass, but its steps have names.
SELECT run, trace_id, step
FROM step_spans
SEMI JOIN (FROM _span_names WHERE category = 'step_marker' AND _is_evaluation_label(name)) USING (trace_id, name);
