-- summary: A GPU that waits for host code, where no more specific cause explains it.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'host_bound' AND has_gpu
-- grain: run, code, title
WITH totals AS (
    SELECT
        run, sum(cost_ns) AS cost_ns, _sorted_set(list(rank)) AS ranks,
        2 * sum(cost_ns) FILTER (bound_by = 'untraced') > sum(cost_ns) AS is_untraced,
        2 * sum(cost_ns) FILTER (_is_queued_compilation(source)) > sum(cost_ns) AS is_queued
    FROM _path_costs AS p
    WHERE cause = 'host_bound' AND has_gpu
    GROUP BY run
    -- Every step has some host time at its edges.
    HAVING sum(p.cost_ns) >= 0.15 * any_value(step_ns)
),

-- A part of the step that launches little is the best name for it. A span around the whole model
-- is one only if it is a module or a label: the frames above those are always the same.
holders AS (
    SELECT
        *,
        time_frac > 0.5 AS holds_most,
        category = 'user_annotation' OR _is_module_frame(name) AS is_named
    FROM _host_holders
    WHERE time_frac >= 0.2
    QUALIFY row_number() OVER (
        PARTITION BY run
        ORDER BY
            holds_most DESC, holds_most AND launch_frac < 0.5 DESC,
            holds_most AND is_named AND launch_frac >= 0.5 DESC,
            if(holds_most, 0, time_frac) DESC,
            if(category = 'python_function' AND launch_frac >= 0.5 AND NOT is_named, -depth, depth), name
    ) = 1
),

-- Any span may have made the launches that were not recorded.
unlaunched AS (SELECT run FROM _gpu_work GROUP BY run HAVING count(launch_id) < 0.9 * count(*))

SELECT
    run,
    'host_bound' AS code,
    'The GPU waits for the host, ' || CASE
        WHEN is_queued THEN 'mostly while its task queue builds or looks up operators'
        WHEN holds_most THEN 'mostly in ' || _span_text(name)
        WHEN is_untraced THEN 'mostly in code under no recorded span'
        ELSE coalesce(
            'in many places; ' || _percent_text(time_frac) || ' of that in ' || _span_text(name), 'in many small operators'
        )
    END AS title,
    cost_ns, ranks,
    CASE
        WHEN is_queued THEN 'Try torch_npu.npu.set_compile_mode(jit_compile=False), and keep shapes the same.'
        WHEN own_remedy IS NOT NULL THEN own_remedy
        WHEN holds_most AND launch_frac < 0.1 AND run NOT IN (FROM unlaunched) THEN if(
            _is_optimizer_label(name),
            'The optimizer seems to run on the host. Give it a fused implementation and more cores, or offload less.',
            'This code launches little or no GPU work. Move it to DataLoader workers, another '
            || 'thread or the GPU, so that it runs beside the step before. If it needs this step''s results, make it quicker.'
        )
        WHEN is_untraced AND holds_most IS NOT true
            THEN 'Find that code with with_stack=True or record_function. If it is the Python between '
            || 'operators, torch.compile or CUDA graphs remove it.'
        ELSE 'Give each kernel more work (a larger batch), or take Python off the path with '
            || 'torch.compile or CUDA graphs. Profiling with stacks or shapes slows the host too.'
            || if(
                run IN (SELECT run FROM _span_names WHERE _is_compiled_region(name)),
                ' Where the model is compiled already, look for graph breaks (TORCH_LOGS=graph_breaks).', ''
            )
    END AS advice,
    _evidence('critical_path_by_operator', run, '') AS evidence_sql
FROM totals
LEFT JOIN holders USING (run)
LEFT JOIN (SELECT run, min(remedy) AS own_remedy FROM _host_holders WHERE time_frac > 0.5 GROUP BY run) USING (run);
