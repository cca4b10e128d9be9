-- summary: `temporal_breakdown` in HTA's columns. A rank's devices and captures are added up.
SELECT
    run, rank,
    sum(idle_ns) / 1000 AS "idle_time(us)",
    sum(compute_ns) / 1000 AS "compute_time(us)",
    sum(busy_ns - compute_ns) / 1000 AS "non_compute_time(us)",
    sum(span_ns) / 1000 AS "kernel_time(us)",
    round(100 * sum(idle_ns) / nullif(sum(span_ns), 0), 2) AS idle_time_pctg,
    round(100 * sum(compute_ns) / nullif(sum(span_ns), 0), 2) AS compute_time_pctg,
    round(100 * sum(busy_ns - compute_ns) / nullif(sum(span_ns), 0), 2) AS non_compute_time_pctg
FROM temporal_breakdown_v1
GROUP BY run, rank
ORDER BY run, rank;
