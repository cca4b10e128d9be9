-- summary: The three costliest kernels over all ranks, for `analyze`.
-- scope: run
WITH totals AS (
    SELECT run, name AS kernel, kind, sum(calls)::BIGINT AS calls, sum(total_ns)::BIGINT AS total_ns
    FROM kernel_stats_v1
    WHERE kind <> 'sync'
    GROUP BY ALL
)

SELECT *, total_ns / nullif(sum(total_ns) OVER (PARTITION BY run), 0) AS total_frac
FROM totals
QUALIFY row_number() OVER (PARTITION BY run ORDER BY total_ns DESC, kernel) <= 3
ORDER BY run, total_ns DESC, kernel;
