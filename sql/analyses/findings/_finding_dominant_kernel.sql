-- summary: One kernel that fills the path. It is needed work, so a tenth counts as at stake.
-- scope: run
-- grain: run, code, title
SELECT
    run,
    'dominant_kernel' AS code,
    _short_text(name) || ' is ' || _percent_text(sum(p.cost_ns) / any_value(step_ns))
    || ' of the step' AS title,
    sum(p.cost_ns) / 10 AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    'Try a lower precision, a fused or tuned version, or shapes that are multiples of 64. The cost '
    || 'is what a tenth off its time would gain.' AS advice,
    _evidence('kernel_stats', run, 'AND name = ' || _sql_text(name)) AS evidence_sql
FROM _path_costs AS p
WHERE bound_by = 'gpu_compute' AND name IS NOT NULL
GROUP BY run, name
HAVING sum(p.cost_ns) >= 0.3 * any_value(step_ns);
