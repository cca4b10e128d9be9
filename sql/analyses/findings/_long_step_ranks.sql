-- summary: The ranks whose own work made an outlier long, where that of most others did not. The path cannot
--   tell: it runs through one rank also when all stall.
-- scope: run
-- requires: rows of _own_time
-- grain: run, capture, step
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: late_ranks INTEGER[] Those ranks.
WITH changes AS (
    SELECT o.run, o.capture, job_step AS step, rank, own_ns - median(own_ns) OVER (PARTITION BY o.run, rank) AS more_ns
    FROM _own_time AS o
    SEMI JOIN _chosen_steps AS c ON o.run = c.run AND o.capture = c.capture AND o.job_step = c.step
)

SELECT run, capture, step, _sorted_set(list(rank) FILTER (2 * more_ns >= excess_ns)) AS late_ranks
FROM changes
INNER JOIN _long_steps USING (run, capture, step)
INNER JOIN (SELECT run, capture, max(world_size) AS world_size FROM _aligned_traces GROUP BY ALL) USING (run, capture)
GROUP BY run, capture, step, world_size
-- Waiting for an untraced rank can pass for a rank's own time.
HAVING count(*) = world_size AND len(late_ranks) > 0 AND 2 * count(*) FILTER (4 * more_ns < excess_ns) >= count(*);
