-- summary: What each step of a training job does. One that accumulates gradients updates the weights in only some.
-- scope: run
-- requires: rows of _span_names WHERE category = 'user_annotation' AND (_is_optimizer_label(name) OR _is_evaluation_label(name))
-- stored: yes
-- grain: run, trace_id, step
-- param: step_annotation VARCHAR For this query only, the spans named like this glob are the steps.
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
-- column: has_backward BOOLEAN Whether it computes gradients.
-- column: updates BIGINT How often an optimizer steps in it.
-- column: has_closure BOOLEAN Whether a backward pass begins inside the optimizer.
-- column: checks_gradients BOOLEAN Whether a loss scaler does.
-- column: is_evaluation BOOLEAN Whether it is labelled as evaluation, and computes no gradients in a job that does.
--   Lightning ends a step after a batch's forward pass, so its first of evaluation also has the last backward pass.
WITH names AS MATERIALIZED (
    SELECT DISTINCT
        run, category, name, _is_gradient_check(name) AS is_check, category = 'cpu_op' AND NOT is_check AS is_backward,
        _is_optimizer_label(name) AS is_update, category = 'user_annotation' AND NOT is_update AS is_evaluation
    FROM _span_names
    WHERE
        (category = 'cpu_op' AND (_is_backward(name) OR _is_gradient_check(name)))
        OR (category = 'user_annotation' AND (_is_optimizer_label(name) OR _is_evaluation_label(name)))
    QUALIFY bool_or(is_backward) OVER (PARTITION BY run)
),

spans AS (
    SELECT
        run, rank, trace_id, is_backward, is_update, is_check, is_evaluation, start_ns, start_ns AS step_at_ns,
        is_evaluation AND _is_lightning_label(name) AS ends_step,
        is_backward AND start_ns < max(if(is_update, end_ns, NULL)) OVER (PARTITION BY trace_id ORDER BY start_ns) AS is_in_closure
    FROM events
    INNER JOIN _few('names') USING (run, category, name)
),

step_spans AS (FROM _step_spans),

placed AS (FROM _with_step('spans', 'step_spans')),

-- The time between two labelled steps counts in the later one, and so does a backward pass or an optimizer that runs then.
between_steps AS (
    SELECT p.* REPLACE (s.step AS step)
    FROM (FROM placed WHERE step IS NULL AND NOT is_evaluation AND getvariable('step_annotation') IS NULL) AS p
    ASOF INNER JOIN step_spans AS s ON p.trace_id = s.trace_id AND p.start_ns < s.start_ns
    ASOF INNER JOIN step_spans AS earlier ON p.trace_id = earlier.trace_id AND p.start_ns >= earlier.start_ns
)

SELECT
    run, trace_id, step, bool_or(is_backward) AS has_backward, count(*) FILTER (is_update) AS updates,
    coalesce(bool_or(is_in_closure), false) AS has_closure,
    bool_or(is_check) AS checks_gradients,
    bool_or(ends_step) OR (bool_or(is_evaluation) AND NOT has_backward) AS is_evaluation
FROM (FROM placed WHERE step IS NOT NULL UNION ALL FROM between_steps)
GROUP BY run, trace_id, step;
