-- summary: A GPU that waits for host code, other than loading, launching or a straggler.
-- scope: run
-- grain: run, code, title
WITH on_host AS (
    SELECT *, coalesce(annotation, op_name, if(bound_by = 'untraced', 'untraced code', 'Python')) AS label
    FROM _path_costs
    WHERE headroom_ns IS NOT NULL AND bound_by IN ('host', 'untraced') AND NOT is_loading AND NOT is_launching
),

labels AS (
    SELECT run, label, sum(cost_ns) AS path_ns, any_value(step_ns) AS step_ns, list(rank) AS ranks
    FROM on_host
    GROUP BY run, label
),

longest AS (
    SELECT run, name AS span_name, sum(cost_ns) AS span_ns
    FROM on_host
    GROUP BY run, name
    QUALIFY row_number() OVER (PARTITION BY run ORDER BY span_ns DESC, name) = 1
),

claimed AS (
    SELECT run, max(excess_ns) AS claimed_ns
    FROM _leading_stragglers
    WHERE is_leading AND cause_kind <> 'kernels' AND NOT _is_loading(cause)
    GROUP BY run
)

SELECT
    run,
    'host_bound' AS code,
    'The step is host-bound: the GPU waits for the CPU, most of all in '
    || left(arg_max(label, (path_ns, label)), 60) AS title,
    least(sum(path_ns), headroom_ns) - coalesce(claimed_ns, 0) AS cost_ns,
    _sorted_set(flatten(list(ranks))) AS ranks,
    if(
        _is_runtime_call(span_name) AND 2 * span_ns > sum(path_ns),
        'Most of it is in ' || left(span_name, 60) || ', so the driver may have been starting up '
        || 'or allocating. Record steps after a warm-up.',
        'Give each kernel more work (a larger batch), or take Python off the path with '
        || 'torch.compile or CUDA graphs. Profiling with stacks or shapes slows the host too.'
    ) AS advice,
    _evidence('critical_path_by_operator', run, '') AS evidence_sql
FROM labels
INNER JOIN longest USING (run)
INNER JOIN _gpu_headroom USING (run)
LEFT JOIN claimed USING (run)
GROUP BY run, claimed_ns, headroom_ns, span_name, span_ns
-- Every step has some host time at its edges.
HAVING cost_ns >= 0.15 * any_value(step_ns);
