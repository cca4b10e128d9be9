-- summary: Launch calls and launch latency on the critical path.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'launch_bound'
-- grain: run, code, title
SELECT
    run,
    'launch_bound' AS code,
    'Launching kernels takes ' || _percent_text(sum(p.cost_ns) / any_value(step_ns))
    || ' of the step' AS title,
    sum(p.cost_ns) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    if(
        2 * sum(p.cost_ns) FILTER (_is_graph_launch(name)) > sum(p.cost_ns), _graph_launch_advice(),
        'Launch fewer, longer kernels: fuse with torch.compile, use fused or foreach optimizers, or replay a CUDA graph.'
    ) AS advice,
    _evidence('short_kernels', run, '') AS evidence_sql
FROM _path_costs AS p
WHERE cause = 'launch_bound' AND has_gpu
GROUP BY run;
