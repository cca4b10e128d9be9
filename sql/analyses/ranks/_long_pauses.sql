-- summary: Untraced time that `_work` takes for a rank's work, as the rank does little else, in a job where other ranks' work has spans.
-- scope: run
SELECT run, rank, trace_id, step, part, work_ns
FROM _step_work
WHERE kind = 'untraced' AND part = 'host' AND run IN (SELECT run FROM _step_work WHERE kind = 'untraced' AND part = 'pause');
