-- summary: The 200 costliest kernels and copies, summed over all ranks.
-- scope: run
WITH totals AS (
    SELECT
        run, name AS kernel, kind,
        sum(calls)::BIGINT AS calls,
        sum(total_ns)::BIGINT AS total_ns,
        max(max_ns) AS max_ns
    FROM kernel_stats_v1
    WHERE kind <> 'sync'
    GROUP BY ALL
)

SELECT
    run, kernel, kind, calls, total_ns / calls AS mean_ns, max_ns, total_ns,
    total_ns / nullif(sum(total_ns) OVER (PARTITION BY run), 0) AS total_frac
FROM totals
QUALIFY row_number() OVER (PARTITION BY run ORDER BY total_ns DESC, kernel) <= 200
ORDER BY run, total_ns DESC, kernel;
