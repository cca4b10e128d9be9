-- summary: Calls and durations of each kernel, copy and memset on each rank, the costliest first.
-- scope: rank
-- stored: yes
-- grain: run, rank, name, kind
-- doubts: _long_start_doubts, _tuning_doubts, _rule_doubts
-- caveat: Totals add up durations, so kernels that run side by side can exceed the time that
--   passed.
-- empty: No GPU activity was recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: name VARCHAR Full name.
-- column: kind VARCHAR `compute`, `comm`, `memory` or `sync`.
-- column: calls BIGINT Number of executions.
-- column: total_ns BIGINT Sum of durations.
-- column: total_frac DOUBLE Share of the rank's summed GPU time.
-- column: mean_ns DOUBLE Mean duration.
-- column: min_ns BIGINT Shortest.
-- column: max_ns BIGINT Longest.
-- column: p50_ns DOUBLE Median, interpolated.
-- column: p99_ns DOUBLE 99th percentile, interpolated.
-- column: stddev_ns DOUBLE Sample standard deviation; NULL for one call.
-- check: p50_ns BETWEEN min_ns AND max_ns
-- check: total_ns BETWEEN calls * min_ns AND calls * max_ns
SELECT
    run, rank, name, kind,
    count(*) AS calls,
    sum(duration_ns)::BIGINT AS total_ns,
    total_ns / nullif(sum(total_ns) OVER (PARTITION BY run, rank), 0) AS total_frac,
    avg(duration_ns) AS mean_ns,
    min(duration_ns) AS min_ns,
    max(duration_ns) AS max_ns,
    quantile_cont(duration_ns, 0.5) AS p50_ns,
    quantile_cont(duration_ns, 0.99) AS p99_ns,
    stddev_samp(duration_ns) AS stddev_ns
FROM _gpu_work
WHERE _in_steps(step) AND _in_phase(trace_id, step)
GROUP BY run, rank, name, kind
ORDER BY run, rank, total_ns DESC, name;
