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
    -- A label around all of the step tells nothing.
    WHERE time_frac >= 0.2 AND (category = 'user_annotation' AND time_frac >= 0.9 AND launch_frac >= 0.99) IS NOT true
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
launched AS (SELECT run, count(launch_id) >= 0.9 * count(*) AS has_launches FROM _gpu_work GROUP BY run),

judged AS (
    SELECT
        *,
        coalesce(holds_most AND launch_frac < 0.1 AND has_launches, false) AS is_idle_holder,
        coalesce(5 * gain_ns >= cost_ns AND has_launches AND NOT is_idle_holder AND is_queued IS NOT true, false) AS has_pause,
        has_pause AND 2 * gain_ns > cost_ns AND own_remedy IS NULL AS is_paused,
        if(is_spanned, '', 'the code' || coalesce(' in ' || _span_text(annotation), '') || ' before ') || _span_text(pause_name) AS pause_text,
        'The host spends ' || _duration(pause_ns) || ' a step in ' || pause_text || ', and launches nothing meanwhile. '
        || CASE
            WHEN is_spanned THEN _idle_code_remedy(pause_name)
            WHEN run IN (SELECT run FROM _span_names WHERE category = 'python_function') THEN _idle_code_remedy(annotation)
            ELSE 'Find that code with with_stack=True or record_function.'
        END AS pause_advice
    FROM totals
    INNER JOIN launched USING (run)
    LEFT JOIN holders USING (run)
    LEFT JOIN _launchless_code USING (run)
    LEFT JOIN (SELECT run, min(remedy) AS own_remedy FROM _host_holders WHERE time_frac > 0.5 GROUP BY run) USING (run)
)

SELECT
    run,
    'host_bound' AS code,
    'The GPU waits for the host, ' || CASE
        WHEN is_queued THEN 'mostly while its task queue builds or looks up operators'
        WHEN is_paused THEN 'mostly because of ' || pause_text
        WHEN holds_most THEN 'mostly in ' || _span_text(name)
        WHEN is_untraced THEN 'mostly in code under no recorded span'
        ELSE coalesce(
            'in many places; ' || _percent_text(time_frac) || ' of that in ' || _span_text(name), 'in many small operators'
        )
    END AS title,
    cost_ns, ranks,
    if(has_pause AND NOT is_paused, pause_advice || ' For the rest of the wait: ', '') || CASE
        WHEN is_queued THEN 'Try torch_npu.npu.set_compile_mode(jit_compile=False), and keep shapes the same.'
        WHEN own_remedy IS NOT NULL THEN own_remedy
        WHEN is_paused THEN pause_advice
        WHEN is_idle_holder THEN if(_is_optimizer_label(name), '', 'This code launches little or no GPU work. ') || _idle_code_remedy(name)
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
FROM judged;
