-- summary: GPU time of modelled operators by their inputs, with each GPU event counted once.
-- scope: rank
-- requires: rows of _gpu_work
-- stored: yes
-- grain: run, rank, op_name, input_dims, input_types, input_values, device_name
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: op_name VARCHAR The operator's name.
-- column: input_dims VARCHAR The shape of each input.
-- column: input_types VARCHAR The type of each input.
-- column: input_values VARCHAR The inputs that are not tensors.
-- column: device_name VARCHAR The GPU's model.
-- column: names_tf32 BOOLEAN Whether a kernel's name shows TF32.
-- column: broadcast_inputs INTEGER A bit for each of the first three inputs, from the lowest, that a call
--   repeats along its first axis.
-- column: calls BIGINT Number of calls.
-- column: busy_ns BIGINT Time with its GPU work running.
-- column: parts STRUCT(trace_id VARCHAR, step BIGINT, calls BIGINT, compute_ns BIGINT)[] Its calls in
--   each step, and the summed time of their compute kernels.
WITH operators AS (
    SELECT
        trace_id, event_id, name, family,
        args ->> 'Input Dims' AS input_dims,
        args ->> 'Input type' AS input_types,
        args ->> 'Concrete Inputs' AS input_values,
        list_sum(list_transform(
            json_extract_string(args, ['$."Input Strides"[0][0]', '$."Input Strides"[1][0]', '$."Input Strides"[2][0]']),
            lambda stride, place: if(stride = '0', 1 << (place - 1), 0)
        ))::INTEGER AS broadcast_inputs
    FROM events
    INNER JOIN _modelled_operators USING (name)
    WHERE category = 'cpu_op' AND contains(args, '"Input Dims"')
),

above AS MATERIALIZED (
    SELECT trace_id, launch_id, event_id AS op_id, distance, name, family
    FROM _launch_ancestry
    INNER JOIN operators USING (trace_id, event_id)
),

-- Autocast and tensor subclasses call an operator again with the inputs that really run. Under vmap that is a batched one.
wrappers AS (
    SELECT wrapper.trace_id, wrapper.op_id
    FROM above AS wrapper
    INNER JOIN above AS wrapped USING (trace_id, launch_id)
    WHERE
        wrapped.distance < wrapper.distance AND NOT _passes_inputs_on(wrapper.name, wrapped.name)
        AND (wrapper.family = wrapped.family OR (wrapper.family, wrapped.family) = ('gemm', 'batched_gemm'))
),

-- The outermost of the rest, so that a convolution keeps the products that it is made of.
owners AS (
    SELECT trace_id, launch_id, arg_max(op_id, distance) AS op_id
    FROM above
    ANTI JOIN wrappers USING (trace_id, op_id)
    GROUP BY ALL
),

-- Each replay of a graph calls its operators anew.
work AS (
    SELECT
        w.run, w.rank, w.trace_id, event_id, origin_trace, op_id, device, step, kind, name, start_ns, end_ns,
        if(is_aligned, w.launch_id, NULL) AS replay_id
    FROM _traced_work AS w
    INNER JOIN owners ON w.origin_trace = owners.trace_id AND w.origin_id = owners.launch_id
    WHERE _in_steps(step) AND _in_phase(w.trace_id, step) AND kind IN ('compute', 'memory') AND has_shapes
),

calls AS (
    SELECT
        run, rank, trace_id, replay_id, origin_trace, op_id,
        min(device) AS device,
        min(step) AS step,
        sum(covered_ns) AS busy_ns,
        sum(if(kind = 'compute', end_ns - start_ns, 0)) AS compute_ns,
        coalesce(bool_or(_names_tf32(name)), false) AS names_tf32
    FROM _with_reach('work', (trace_id, replay_id, origin_trace, op_id))
    GROUP BY ALL
    -- A sparse matrix has the shape of a dense one.
    HAVING NOT bool_or(_is_sparse_kernel(name))
),

by_step AS (
    SELECT
        c.run, c.rank, o.name AS op_name, o.input_dims, o.input_types, o.input_values, m.device_name,
        c.trace_id, c.step,
        bool_or(c.names_tf32) AS names_tf32,
        bit_or(o.broadcast_inputs) AS broadcast_inputs,
        count(*) AS step_calls,
        sum(c.busy_ns) AS step_busy_ns,
        sum(c.compute_ns)::BIGINT AS compute_ns
    FROM calls AS c
    INNER JOIN operators AS o ON c.origin_trace = o.trace_id AND c.op_id = o.event_id
    LEFT JOIN _device_models AS m ON c.trace_id = m.trace_id AND c.device = m.device
    GROUP BY ALL
)

SELECT
    run, rank, op_name, input_dims, input_types, input_values, device_name,
    bool_or(names_tf32) AS names_tf32,
    bit_or(broadcast_inputs) AS broadcast_inputs,
    sum(step_calls)::BIGINT AS calls,
    sum(step_busy_ns)::BIGINT AS busy_ns,
    list({'trace_id': trace_id, 'step': step, 'calls': step_calls, 'compute_ns': compute_ns} ORDER BY trace_id, step)
        AS parts
FROM by_step
GROUP BY ALL;
