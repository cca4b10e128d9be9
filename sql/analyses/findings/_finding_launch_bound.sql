-- summary: Launch calls and launch latency on the critical path.
-- scope: run
-- grain: run, code, title
SELECT
    run,
    'launch_bound' AS code,
    'Launching kernels takes ' || _percent_text(sum(p.cost_ns) / any_value(step_ns))
    || ' of the step' AS title,
    least(sum(p.cost_ns), any_value(headroom_ns)) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    'Launch fewer, longer kernels: fuse with torch.compile, use fused or foreach optimizers, or '
    || 'replay a CUDA graph.' AS advice,
    _evidence('short_kernels', run, '') AS evidence_sql
FROM _path_costs AS p
WHERE is_launching
GROUP BY run
HAVING sum(p.cost_ns) >= 0.08 * any_value(step_ns);
