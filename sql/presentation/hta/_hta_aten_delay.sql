-- summary: The ATen operators of `operator_launch_delay`, in HTA's columns.
SELECT
    run, rank,
    op_name AS aten_op_name,
    array_to_string(kernel_names, ' -> ') AS kernel_sequence,
    calls AS occurrence_count,
    round(to_launch_ns / 1000, 3) AS avg_aten_op_launch_delay,
    round(to_kernel_ns / 1000, 3) AS avg_runtime_delay
FROM operator_launch_delay_v1
WHERE _is_aten(op_name)
ORDER BY run, rank, calls DESC, op_name, kernel_sequence;
