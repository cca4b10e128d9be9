-- summary: GPU time by the operator that launched it.
-- scope: rank
-- stored: yes
-- grain: run, rank, op_name
-- empty: No GPU activity was recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: op_name VARCHAR The innermost operator, else `(graph replay)`, `(no operator)` or
--   `(launch not recorded)`.
-- column: kernels BIGINT Kernels, copies and memsets.
-- column: total_ns BIGINT Sum of their durations.
-- column: busy_ns BIGINT Time with at least one of them running.
-- column: total_frac DOUBLE Share of the summed GPU time of the rank.
-- check: busy_ns <= total_ns AND total_frac BETWEEN 0 AND 1
WITH work AS (SELECT run, rank, trace_id, event_id, op_name, start_ns, end_ns FROM _operator_work)

SELECT * FROM _gpu_totals('work', (trace_id, op_name))
ORDER BY run, rank, total_ns DESC, op_name;
