-- summary: Each trace's part in `_asked_steps`. `step` is its own number for one, which differs
--   from the job's where markers carry none and ranks began recording at different steps.
-- scope: run
-- grain: run, trace_id, step
-- Joined in one go, every trace's steps would first meet all the job's.
WITH spans AS (
    SELECT t.run, t.rank, trace_id, capture, step, step + step_offset AS job_step
    FROM _step_spans
    INNER JOIN _aligned_traces AS t USING (trace_id)
)

SELECT s.*, c.is_first, c.phase, c.duration_ns AS step_ns
FROM spans AS s
INNER JOIN _asked_steps AS c ON s.run = c.run AND s.capture = c.capture AND s.job_step = c.step;
