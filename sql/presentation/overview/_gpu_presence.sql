-- summary: Whether a run has any GPU work.
-- scope: run
-- grain: run
SELECT run, run IN (SELECT run FROM _gpu_work) AS has_gpu FROM runs;
