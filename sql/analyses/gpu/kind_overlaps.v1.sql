-- summary: GPU time by the kinds of work that ran at once, such as `compute+comm`.
-- scope: rank
-- stored: yes
-- grain: run, rank, kinds
-- doubts: _long_start_doubts
-- empty: No GPU activity was recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: kinds VARCHAR The kinds that were running, joined by `+`.
-- column: total_ns BIGINT Time with exactly those running.
-- column: total_frac DOUBLE Share of the busy time.
-- check: total_ns > 0
WITH work AS (
    SELECT run, rank, trace_id, device, kind, start_ns, end_ns FROM _gpu_work WHERE _in_steps(step) AND _in_phase(trace_id, step)
)

SELECT
    run, rank,
    concat_ws(
        '+', if(has_compute, 'compute', NULL), if(has_comm, 'comm', NULL),
        if(has_memory, 'memory', NULL)
    ) AS kinds,
    sum(slice_ns)::BIGINT AS total_ns,
    total_ns / sum(total_ns) OVER (PARTITION BY run, rank) AS total_frac
FROM _kind_slices('work', (trace_id, device))
WHERE slice_ns > 0 AND (has_compute OR has_comm OR has_memory)
GROUP BY run, rank, kinds
ORDER BY run, rank, total_ns DESC;
