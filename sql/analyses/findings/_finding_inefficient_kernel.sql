-- summary: Operators on the path that reach little of the GPU's roofline.
-- scope: run
-- requires: rows of _path_costs WHERE bound_by = 'gpu_compute' AND cost_ns > step_ns / 1000
-- grain: run, code, title
WITH rated AS (
    SELECT run, op_name, weighted_avg(efficiency_frac, busy_ns) AS efficiency_frac
    FROM roofline_v1
    WHERE efficiency_frac IS NOT NULL
    GROUP BY ALL
)

SELECT
    run,
    'inefficient_kernel' AS code,
    op_name || ' reaches ' || _percent_text(efficiency_frac) || ' of what the GPU can do' AS title,
    sum(p.cost_ns) * (1 - efficiency_frac / 0.5) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    'Make its shapes larger and multiples of 64, and check that it uses tensor cores. The cost is '
    || 'what reaching half the roofline would gain.' AS advice,
    _evidence('roofline', run, 'AND op_name = ' || _sql_text(op_name)) AS evidence_sql
FROM _path_costs AS p
INNER JOIN rated USING (run, op_name)
WHERE bound_by = 'gpu_compute' AND efficiency_frac < 0.3
GROUP BY run, op_name, efficiency_frac;
