-- summary: The steps in which a training job evaluates, by their labels.
--   Lightning's profiler counts each validation batch as a step.
-- scope: run
-- requires: rows of _span_names WHERE category IN ('user_annotation', 'step_marker') AND _is_evaluation_label(name)
-- grain: run, trace_id, step
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
SELECT run, trace_id, step FROM _step_duties WHERE is_evaluation
UNION
-- JAX records no backward pass, but its steps have names.
SELECT run, trace_id, step
FROM _step_spans
SEMI JOIN (FROM _span_names WHERE category = 'step_marker' AND _is_evaluation_label(name)) USING (trace_id, name);
