-- summary: How close matrix products, convolutions and attention come to the device's limits.
-- scope: rank
-- requires: rows of _modelled_work
-- grain: run, rank, op_name, input_dims, input_types, input_values, device_name
-- doubts: _peak_doubts
-- param: peak_tflops DOUBLE The device's peak in TFLOP/s, in place of `device_peaks`.
-- param: peak_gb_per_s DOUBLE The device's memory bandwidth in GB/s, in place of `device_peaks`.
-- caveat: Work is inferred from shapes: each tensor moves once, caches and attention masks other
--   than the causal one are ignored, and a faster algorithm can push efficiency above 1.
-- caveat: TF32 is inferred from kernel names. Old traces lack strides and the causal flag, so
--   their convolutions and attention have no `flops`. Operators from outside `aten` have no rows,
--   nor have graph replays without their capture.
-- caveat: For a GPU that `device_peaks` lacks, `bound` and `efficiency_frac` are NULL until you set the peaks.
-- caveat: A grouped product counts every row and every group's weights, used or not.
-- empty: No matrix product, convolution or attention with shapes launched GPU work. It takes PyTorch's
--   `record_shapes=True` and, for work in a graph's replay, a trace of its capture. Sparse products, attention over
--   packed sequences and operators outside `aten` have no model.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: op_name VARCHAR The operator that did the work: `aten::addmm`, not `aten::linear`.
-- column: family VARCHAR `gemm`, `batched_gemm`, `grouped_gemm`, `convolution`,
--   `convolution_backward`, `attention` or `attention_backward`. Finer than `gpu_events.family`, so do
--   not join on it.
-- column: input_dims VARCHAR The shape of each input.
-- column: precision VARCHAR As in `device_peaks`; NULL for other types.
-- column: calls BIGINT Calls that launched GPU work.
-- column: busy_ns BIGINT Time with a call's GPU work running, summed over calls.
-- column: flops DOUBLE Arithmetic operations of all calls.
-- column: moved_bytes BIGINT The least that all calls must read and write.
-- column: tflops DOUBLE 10^12 operations a second.
-- column: gb_per_s DOUBLE 10^9 bytes a second.
-- column: intensity DOUBLE Operations per byte.
-- column: bound VARCHAR `compute` or `memory`, whichever takes longer at its peak; NULL unless
--   both peaks are known.
-- column: efficiency_frac DOUBLE That ideal time over `busy_ns`; against one peak alone if only
--   one was given.
-- column: input_types VARCHAR The type of each input.
-- column: input_values VARCHAR The inputs that are not tensors, such as strides.
-- column: device_name VARCHAR The GPU's model.
-- check: calls > 0 AND busy_ns >= 0 AND flops >= 0
WITH limited AS (
    SELECT
        c.*,
        calls * call_flops AS flops,
        calls * call_bytes AS moved,
        flops / 1000 / nullif(coalesce(getvariable('peak_tflops')::DOUBLE, p.peak_tflops), 0)
            AS compute_ns,
        moved / nullif(coalesce(getvariable('peak_gb_per_s')::DOUBLE, p.peak_gb_per_s), 0) AS memory_ns
    FROM _operator_costs AS c
    LEFT JOIN _model_peaks AS p USING (run, rank, device_name, precision)
)

SELECT
    run, rank, op_name, family, input_dims, precision, calls, busy_ns, flops,
    try_cast(moved AS BIGINT) AS moved_bytes,
    flops / 1000 / nullif(busy_ns, 0) AS tflops,
    moved / nullif(busy_ns, 0) AS gb_per_s,
    flops / nullif(moved, 0) AS intensity,
    CASE WHEN compute_ns >= memory_ns THEN 'compute' WHEN compute_ns < memory_ns THEN 'memory' END
        AS bound,
    if(flops IS NULL, NULL, greatest(compute_ns, memory_ns) / nullif(busy_ns, 0)) AS efficiency_frac,
    input_types, input_values, device_name
FROM limited
ORDER BY run, rank, busy_ns DESC, op_name, input_dims, input_types, input_values;
