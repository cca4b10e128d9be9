-- summary: The gaps behind `idle_time`, in HTA's three categories and with their distribution.
SELECT
    run, rank,
    coalesce(g.stream, -1) AS stream,
    if(cause IN ('host_wait', 'kernel_wait'), cause, 'other') AS idle_category,
    sum(idle_ns) / 1000 AS idle_time,
    round(sum(idle_ns) / sum(sum(idle_ns)) OVER (PARTITION BY run, rank, g.stream), 2)
        AS idle_time_ratio,
    count(*)::DOUBLE AS "count",
    avg(idle_ns) / 1000 AS mean,
    stddev_samp(idle_ns) / 1000 AS std,
    min(idle_ns) / 1000 AS "min",
    quantile_cont(idle_ns, 0.25) / 1000 AS "25%",
    quantile_cont(idle_ns, 0.5) / 1000 AS "50%",
    quantile_cont(idle_ns, 0.75) / 1000 AS "75%",
    max(idle_ns) / 1000 AS "max"
FROM _idle_gaps AS g
GROUP BY run, rank, g.stream, idle_category
ORDER BY run, rank, stream, idle_category;
