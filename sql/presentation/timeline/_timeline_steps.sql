-- summary: The job's steps that the timeline shows.
-- scope: run
-- grain: run, capture, step
-- param: capture INTEGER Only this capture.
SELECT run, capture, step, start_ns, end_ns
FROM _job_steps
WHERE _in_steps(step) AND coalesce(capture = getvariable('capture'), true);
