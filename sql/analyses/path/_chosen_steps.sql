-- summary: The steps that summaries speak of: those asked for, else the typical ones.
-- scope: run
-- param: steps BIGINT[] Only work of these steps; `--steps` sets it.
SELECT *, count(*) OVER (PARTITION BY run) AS steps, sum(duration_ns) OVER (PARTITION BY run)::BIGINT AS all_ns
FROM job_steps_v2
WHERE _in_steps(step) AND (is_typical OR getvariable('steps') IS NOT NULL);
