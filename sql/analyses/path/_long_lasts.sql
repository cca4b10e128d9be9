-- summary: Last steps that are left out as the profiler stopping, though they are so long that the job may have paused there.
-- scope: run
-- requires: rows of _job_steps WHERE left_out = 'profiler_stopping'
-- grain: run
-- column: run VARCHAR Run name.
-- column: long_steps BIGINT[] Their numbers.
-- column: last_ns BIGINT The longest one's time.
SELECT run, _sorted_set(list(step)) AS long_steps, max(end_ns - start_ns) AS last_ns
FROM _job_steps
INNER JOIN (SELECT run, max(duration_ns) AS max_ns FROM _chosen_steps WHERE phase IS NULL GROUP BY run) USING (run)
WHERE left_out = 'profiler_stopping' AND end_ns - start_ns > 2 * max_ns AND NOT _are_steps_asked()
GROUP BY run;
