-- summary: GPU time by kind of computation on each rank, the costliest first.
-- scope: rank
-- stored: yes
-- doubts: _long_start_doubts, _tuning_doubts, _rule_doubts
-- grain: run, rank, family
-- caveat: Families are inferred, as in `gpu_events`. A product inside attention or an expert layer
--   belongs to that family. Totals add up durations, also of kernels that run side by side.
-- empty: No GPU activity was recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: family VARCHAR As in `gpu_events`.
-- column: calls BIGINT Kernels, copies and memsets.
-- column: total_ns BIGINT Sum of their durations.
-- column: total_frac DOUBLE Share of the rank's summed GPU time.
-- column: top_kernel VARCHAR Its costliest kernel.
-- check: total_frac BETWEEN 0 AND 1
WITH kernels AS (
    SELECT w.run, w.rank, family, name, count(*) AS launches, sum(duration_ns) AS kernel_ns
    FROM _gpu_work AS w
    INNER JOIN _gpu_families USING (trace_id, event_id)
    WHERE kind <> 'sync' AND _in_steps(step) AND _in_phase(trace_id, step)
    GROUP BY ALL
)

SELECT
    run, rank, family,
    sum(launches)::BIGINT AS calls,
    sum(kernel_ns)::BIGINT AS total_ns,
    total_ns / nullif(sum(total_ns) OVER (PARTITION BY run, rank), 0) AS total_frac,
    arg_max(name, (kernel_ns, name)) AS top_kernel
FROM kernels
GROUP BY run, rank, family
ORDER BY run, rank, total_ns DESC, family;
