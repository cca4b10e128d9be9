-- summary: Operators on the path that reach little of the GPU's roofline.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'inefficient_kernel'
-- grain: run, code, title
SELECT
    run,
    'inefficient_kernel' AS code,
    op_name || ' runs far below what the GPU can do' AS title,
    sum(p.cost_ns) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    'It reaches ' || _percent_text(efficiency_frac) || ' of the roofline. Make its shapes larger and '
    || 'multiples of 64, and check that it uses tensor cores. The cost is what reaching half would gain.'
        AS advice,
    _evidence('roofline', run, 'AND op_name = ' || _sql_text(op_name)) AS evidence_sql
FROM _path_costs AS p
INNER JOIN _weak_operators USING (run, op_name)
WHERE cause = 'inefficient_kernel'
GROUP BY run, op_name, efficiency_frac;
