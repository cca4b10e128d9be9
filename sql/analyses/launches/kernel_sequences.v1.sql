-- summary: The sequences of kernels that recur under an operator: candidates for fusion.
-- scope: rank
-- stored: yes
-- grain: run, rank, op_name, kernel_names
-- param: min_kernels INTEGER = 3 The shortest sequence to report.
-- caveat: Each outermost span that matches counts, at whatever depth it stands.
-- empty: No matching span launched that many kernels. It takes ProfilerActivity.CPU and CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: op_name VARCHAR The operator.
-- column: calls BIGINT Calls with that sequence.
-- column: kernels BIGINT Its length.
-- column: gpu_ns BIGINT Summed duration of the kernels over all calls.
-- column: host_ns BIGINT Summed duration of the operator.
-- column: kernel_names VARCHAR[] The sequence.
-- check: kernels = len(kernel_names)
SELECT
    run, rank, op_name,
    count(*) AS calls,
    len(kernel_names) AS kernels,
    sum(s.gpu_ns)::BIGINT AS gpu_ns,
    sum(s.host_ns)::BIGINT AS host_ns,
    kernel_names
FROM _span_kernels AS s
WHERE len(kernel_names) >= coalesce(getvariable('min_kernels'), 3)
GROUP BY run, rank, op_name, kernel_names
ORDER BY run, rank, calls DESC, op_name, kernel_names;
