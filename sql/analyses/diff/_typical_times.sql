-- summary: Each side's typical step. In a cycle of three or more, the median would never be a step that
--   reduces gradients and runs the optimizer, so each kind of step counts with its own median.
-- scope: runs
WITH steps AS (
    SELECT
        is_candidate, c.duration_ns, cycle,
        -- Of two updates the quicker counts, and one tells nothing: it may hold a checkpoint.
        quantile_disc(c.duration_ns, 0.5) OVER (PARTITION BY is_candidate, duty = 'update') AS kind_ns,
        count(cycle) OVER side = count(*) OVER side AND count(*) OVER side > cycle
        AND cycle * count(*) FILTER (duty = 'update') OVER side = count(*) OVER side AS is_whole
    FROM _compared_steps AS c
    INNER JOIN _job_steps USING (run, capture, step)
    WINDOW side AS (PARTITION BY is_candidate)
)

SELECT
    is_candidate, count(*) AS steps,
    if(is_cyclic, avg(kind_ns), median(duration_ns)) AS typical_ns,
    stddev_samp(duration_ns - if(is_cyclic, kind_ns, 0)) AS spread_ns,
    max(duration_ns) AS longest_ns
FROM (SELECT *, bool_and(is_whole IS true) OVER () AND max(cycle) OVER () > 2 AS is_cyclic FROM steps)
GROUP BY is_candidate, is_cyclic;
