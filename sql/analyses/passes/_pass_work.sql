-- summary: The model's work by pass: GPU events, or in a trace without any, its operators' own time.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, step, origin_trace, pass, is_comm, module_id, backward_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL outside every step.
-- column: is_on_host BOOLEAN Whether it is the time of operators on the host.
-- column: pass VARCHAR As in `gpu_time_by_pass`.
-- column: is_comm BOOLEAN Whether it is communication on the GPU.
-- column: origin_trace VARCHAR The recording that the next two are rows of.
-- column: module_id BIGINT The innermost frame of a module, but not in the backward pass.
-- column: backward_id BIGINT The node, in the backward pass of a trace that has modules.
-- column: calls BIGINT GPU events, or operators.
-- column: total_ns BIGINT Their summed time.
WITH hosts AS MATERIALIZED (
    SELECT DISTINCT trace_id FROM _step_spans ANTI JOIN (FROM _span_names WHERE _is_gpu_work(category)) USING (trace_id)
),

operators AS (
    SELECT
        s.run, s.rank, trace_id, op_id AS origin_id,
        sum(end_ns - start_ns)::BIGINT AS duration_ns, min(start_ns) AS step_at_ns
    FROM (FROM _host_slices SEMI JOIN hosts USING (trace_id)) AS s
    INNER JOIN _host_context USING (trace_id, event_id)
    WHERE op_id IS NOT NULL
    GROUP BY ALL
),

step_spans AS (FROM _step_spans),

work AS (
    SELECT
        w.run, w.rank, trace_id, step, origin_trace, origin_id, duration_ns, false AS is_on_host,
        kind = 'comm' AS is_comm,
        family = 'optimizer' AS is_update,
        origin_id IS NULL OR coalesce(kind = 'memory' AND _copy_direction(name) IN ('HtoD', 'DtoH'), false) AS is_apart,
        _is_graph_launch(launch_name) AND NOT is_aligned AS is_unseen
    FROM _traced_work AS w
    INNER JOIN _gpu_families USING (trace_id, event_id)
    WHERE kind <> 'sync'
    UNION ALL BY NAME
    SELECT *, trace_id AS origin_trace, true AS is_on_host, false AS is_comm
    FROM _with_step('operators', 'step_spans')
),

traits AS MATERIALIZED (
    SELECT
        trace_id AS origin_trace,
        bool_or(category = 'cpu_op' AND _is_backward(name)) AS trains,
        bool_or(category = 'cpu_op' AND _is_aten(name)) AS has_operators,
        bool_or(_is_module_frame(name)) AS has_modules
    FROM _span_names
    GROUP BY trace_id
),

numbered AS MATERIALIZED (SELECT trace_id, event_id FROM _numbered_operators),

-- With create_graph=True, autograd records the gradients too. After a recomputation it does not.
recorded_nodes AS (
    SELECT c.trace_id AS origin_trace, c.backward_id, true AS is_differentiable
    FROM _host_context AS c
    LEFT JOIN numbered USING (trace_id, event_id)
    WHERE c.backward_id IS NOT NULL AND c.event_id = c.call_id AND c.event_id <> c.backward_id
    GROUP BY ALL
    HAVING count(numbered.event_id) = count(*)
),

placed AS (
    SELECT
        w.*, c.module_id, has_modules,
        -- A hook reduces a bucket of many modules' gradients after the node that happens to fill it.
        if(is_comm AND _is_autograd_engine(node.name), NULL, c.backward_id) AS backward_id,
        -- Autograd numbers only what it records, and it records nothing while it computes gradients.
        numbered.event_id IS NOT NULL AS is_recorded,
        CASE
            WHEN c.backward_id IS NOT NULL
                THEN if(
                    (
                        is_recorded AND NOT _accumulates(node.name)
                        AND NOT coalesce(is_differentiable AND _is_built_in_node(node.name), false)
                    )
                    OR c.module_id IS DISTINCT FROM node.module_id,
                    'recompute', 'backward'
                )
            WHEN is_update OR _is_optimizer_label(c.annotation) OR _clears_gradients(c.annotation) THEN 'optimizer'
            WHEN p.phase IS NOT NULL THEN 'forward'
            WHEN is_apart OR (is_unseen AND NOT is_recorded) THEN 'other'
            WHEN is_recorded OR c.module_id IS NOT NULL OR (has_operators AND NOT trains) THEN 'forward'
            ELSE 'other'
        END AS pass
    FROM work AS w
    INNER JOIN traits USING (origin_trace)
    LEFT JOIN _host_context AS c ON w.origin_trace = c.trace_id AND w.origin_id = c.event_id
    LEFT JOIN (FROM _host_context WHERE event_id = backward_id) AS node
        ON w.origin_trace = node.trace_id AND c.backward_id = node.event_id
    LEFT JOIN numbered ON w.origin_trace = numbered.trace_id AND c.call_id = numbered.event_id
    LEFT JOIN recorded_nodes AS r ON w.origin_trace = r.origin_trace AND c.backward_id = r.backward_id
    LEFT JOIN _step_phases AS p ON w.trace_id = p.trace_id AND w.step = p.step
)

SELECT
    run, rank, trace_id, step, is_on_host, pass, is_comm, origin_trace,
    if(pass = 'backward', NULL, module_id) AS module_id,
    if(pass = 'backward' AND has_modules, backward_id, NULL) AS backward_id,
    count(*) AS calls,
    sum(duration_ns)::BIGINT AS total_ns
FROM placed
GROUP BY run, rank, trace_id, step, is_on_host, pass, is_comm, origin_trace, 9, 10;
