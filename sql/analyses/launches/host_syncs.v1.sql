-- summary: Calls in which the host blocks on the GPU, by the operator that caused them.
-- scope: rank
-- stored: yes
-- grain: run, rank, name, op_name, outer_op_name, annotation
-- doubts: _long_start_doubts
-- caveat: Covers the synchronising calls of CUDA, HIP and MTIA, frees, and copies that hold
--   their caller, as those of pageable memory do. Launches count where nearly all outlast their kernels.
-- empty: No blocking call was recorded. The job made none, or ProfilerActivity.CPU or CUDA was off.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: name VARCHAR The API call.
-- column: op_name VARCHAR The innermost operator around it; NULL for none.
-- column: outer_op_name VARCHAR The outermost, which is what the user's code called.
-- column: annotation VARCHAR The innermost user label.
-- column: calls BIGINT Number of calls.
-- column: total_ns BIGINT Time that the host was blocked.
-- column: max_ns BIGINT The longest call.
-- check: max_ns <= total_ns
SELECT
    run, rank, name, op_name, outer_op_name, annotation,
    count(*) AS calls,
    sum(end_ns - start_ns)::BIGINT AS total_ns,
    max(end_ns - start_ns) AS max_ns
FROM _blocking_calls
ANTI JOIN _graph_traces USING (trace_id)
WHERE _in_steps(step) AND _in_phase(trace_id, step)
GROUP BY ALL
ORDER BY run, rank, total_ns DESC, name, op_name, annotation;
