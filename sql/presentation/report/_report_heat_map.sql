-- summary: How much longer than its peers each rank worked in each step. A cell that
--   stands for several ranks or steps shows the worst, so that no straggler is averaged away.
-- scope: run
-- requires: rows of runs WHERE rank_count > 1
-- grain: run, step_bin, rank_bin
-- column: run VARCHAR Run name.
-- column: step_bin BIGINT Numbers the steps that share a column.
-- column: step VARCHAR The steps' label.
-- column: rank_bin BIGINT Numbers the ranks that share a row.
-- column: first_rank INTEGER The lowest of those ranks.
-- column: worst_rank INTEGER The one that worked longest.
-- column: own_ns BIGINT Its work.
-- column: excess_ns DOUBLE Its work beyond the median peer's.
-- column: excess_frac DOUBLE Its excess, as a share of the step.
WITH counted AS (SELECT *, count(*) OVER (PARTITION BY run, capture, step, role) AS role_size FROM rank_steps_v1),

-- The median of two ranks lies halfway to the other.
worked AS (
    SELECT * REPLACE (
        if(if(role_size > 1, role_size, count(*) OVER (PARTITION BY run, capture, step)) = 2, 2, 1) * excess_ns AS excess_ns
    )
    FROM counted
),

rank_bins AS (
    SELECT run, rank, ntile(128) OVER (PARTITION BY run ORDER BY rank) AS rank_bin
    FROM (SELECT DISTINCT run, rank FROM worked)
    QUALIFY count(*) OVER (PARTITION BY run) > 1
)

SELECT
    run, bin AS step_bin, label AS step, rank_bin,
    min(rank) AS first_rank,
    arg_max(rank, (excess_ns, -rank)) AS worst_rank,
    arg_max(own_ns, (excess_ns, -rank)) AS own_ns,
    max(excess_ns) AS excess_ns,
    max(excess_ns / nullif(duration_ns, 0)) AS excess_frac
FROM worked
INNER JOIN rank_bins USING (run, rank)
INNER JOIN _report_step_bins USING (run, capture, step)
GROUP BY run, bin, label, rank_bin
ORDER BY run, bin, rank_bin;
