-- summary: Operators that reach under 30% of the GPU's roofline.
-- scope: run
-- grain: run, op_name
SELECT run, op_name, weighted_avg(efficiency_frac, busy_ns) AS efficiency_frac
FROM roofline_v1
WHERE efficiency_frac IS NOT NULL
GROUP BY ALL
HAVING weighted_avg(efficiency_frac, busy_ns) < 0.3;
