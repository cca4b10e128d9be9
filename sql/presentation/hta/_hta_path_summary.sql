-- summary: Each class's percentage of `_hta_path`.
SELECT
    run, bound_by,
    100 * sum(end_ns - start_ns) / sum(sum(end_ns - start_ns)) OVER (PARTITION BY run) AS duration
FROM _hta_path
GROUP BY run, bound_by
ORDER BY run, bound_by;
