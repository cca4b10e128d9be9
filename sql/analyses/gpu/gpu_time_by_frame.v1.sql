-- summary: GPU time under each `nn.Module` and each Python function.
-- scope: rank
-- stored: yes
-- grain: run, rank, frame
-- caveat: `total_ns` includes nested frames. Backward kernels count under the call of
--   `backward`, not under the module that they belong to.
-- empty: No Python stacks were recorded above GPU work. Profile with `with_stack=True`.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: frame VARCHAR `nn.Module: Name_N`, or `file(line): function`.
-- column: is_module BOOLEAN Whether it is a module.
-- column: kernels BIGINT Kernels, copies and memsets under it.
-- column: total_ns BIGINT Sum of their durations.
-- column: busy_ns BIGINT Time with at least one of them running.
-- column: self_ns BIGINT The part for which it is the innermost module, or else function.
-- check: busy_ns <= total_ns AND self_ns <= total_ns
WITH framed AS (
    SELECT *, _is_module_frame(name) AS is_module
    FROM _work_under_spans
    WHERE category = 'python_function' AND NOT _is_built_in_frame(name)
),

work AS (SELECT run, rank, trace_id, event_id, name AS frame, is_module, start_ns, end_ns FROM framed),

own AS (
    SELECT run, rank, frame, sum(duration_ns)::BIGINT AS self_ns
    FROM (
        SELECT run, rank, arg_min(name, distance) AS frame, any_value(end_ns - start_ns) AS duration_ns
        FROM framed
        GROUP BY run, rank, trace_id, event_id, is_module
    )
    GROUP BY ALL
)

SELECT run, rank, frame, is_module, kernels, total_ns, busy_ns, coalesce(self_ns, 0) AS self_ns
FROM _gpu_totals('work', (trace_id, frame))
LEFT JOIN own USING (run, rank, frame)
ORDER BY run, rank, is_module DESC, total_ns DESC, frame;
