-- summary: The critical path of the median step, sampled at 1,000 evenly spaced moments. A row
--   is a segment that covers some; it is drawn from its first tick to its end tick.
-- scope: run
WITH median_step AS (
    SELECT run, capture, step, start_ns AS origin_ns, duration_ns AS step_ns
    FROM _chosen_steps
    WHERE duration_ns > 0
    QUALIFY row_number() OVER (PARTITION BY run ORDER BY duration_ns, capture, step)
        = (count(*) OVER (PARTITION BY run) + 1) // 2
),

sampled AS (
    SELECT
        run, capture, step, step_ns, rank, bound_by, name, annotation, duration_ns,
        ceil(1000 * (start_ns - origin_ns) / step_ns)::INTEGER AS first_tick,
        ceil(1000 * (end_ns - origin_ns) / step_ns)::INTEGER AS end_tick
    FROM _path_segments
    INNER JOIN median_step USING (run, capture, step)
    WHERE end_tick > first_tick
),

-- The twelve ranks longest on the path get a lane each; the rest share the lane NULL.
lanes AS (
    SELECT run, rank, rank AS lane
    FROM sampled
    GROUP BY run, rank
    QUALIFY row_number() OVER (PARTITION BY run ORDER BY sum(end_tick - first_tick) DESC, rank) <= 12
)

-- In a small job every rank gets one, to show who is never on the path.
SELECT *
FROM sampled
LEFT JOIN lanes USING (run, rank)
INNER JOIN (
    SELECT
        run, count(DISTINCT capture) AS captures,
        if(count(DISTINCT rank) <= 8, list(DISTINCT rank ORDER BY rank), []) AS small_job_ranks
    FROM _aligned_traces
    GROUP BY run
) USING (run)
ORDER BY run, first_tick;
