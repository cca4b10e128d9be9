-- summary: Runs whose chosen steps spend much of their kernels' time computing activations again.
-- scope: run
-- requires: rows of _span_names WHERE category = 'cpu_op' AND _is_backward(name)
-- grain: run
-- column: run VARCHAR Run name.
-- column: recompute_frac DOUBLE That share, with communication left out.
SELECT run, sum(total_ns) FILTER (pass = 'recompute') / sum(total_ns) AS recompute_frac
FROM _pass_work
SEMI JOIN _chosen_spans USING (trace_id, step)
WHERE NOT is_comm AND NOT is_on_host
GROUP BY run
HAVING recompute_frac >= 0.05;
