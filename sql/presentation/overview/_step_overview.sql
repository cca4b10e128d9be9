-- summary: The first lines of `analyze`: how many steps, and how long the typical ones are.
-- scope: run
-- grain: run
WITH marked AS (
    SELECT run, list(DISTINCT rank ORDER BY rank) AS ranks, mode(source) AS source
    FROM _step_spans
    GROUP BY run
)

SELECT
    run, marked.ranks, source,
    count(DISTINCT capture) AS captures,
    count(*) AS steps,
    median(duration_ns) FILTER (is_typical) AS median_ns,
    avg(duration_ns) FILTER (is_typical) AS mean_ns,
    min(duration_ns) FILTER (is_typical) AS min_ns,
    max(duration_ns) FILTER (is_typical) AS max_ns,
    avg(warm_up_ns) FILTER (is_typical) AS warm_up_ns,
    max(backlog_ns) AS backlog_ns,
    list({'step': step, 'why': left_out} ORDER BY capture, step) FILTER (left_out <> 'first') AS left_out,
    max(duration_ns) FILTER (left_out = 'first') AS first_ns
FROM job_steps_v2 AS j
INNER JOIN marked USING (run)
INNER JOIN (SELECT DISTINCT run, phase FROM _chosen_steps) AS chosen USING (run)
WHERE j.phase IS NOT DISTINCT FROM chosen.phase
GROUP BY run, marked.ranks, source;
