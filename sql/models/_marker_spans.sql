-- summary: The spans that mark a step and name no code. A serving engine's are such also inside the profiler's.
-- scope: rank
SELECT run, rank, trace_id, event_id FROM _step_spans
UNION
SELECT run, rank, trace_id, event_id FROM _serving_markers;
