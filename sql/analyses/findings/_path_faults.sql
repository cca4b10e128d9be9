-- summary: Kernels on the path with a known fault, each with the share that its fix would save.
--   Sound kernels beside it would remain.
-- scope: run
-- requires: rows of _path_totals WHERE bound_by = 'gpu_compute'
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: fault VARCHAR As in `_kernel_faults`, or else `inefficient_kernel`.
-- column: gain_frac DOUBLE The share saved.
WITH faulty AS MATERIALIZED (
    SELECT
        p.run, trace_id, event_id, p.start_ns + offset_ns AS start_ns, p.end_ns + offset_ns AS end_ns,
        coalesce(k.fault, 'inefficient_kernel') AS fault,
        coalesce(k.gain_frac, 1 - efficiency_frac / 0.5) AS saved_frac
    FROM _path_segments AS p
    SEMI JOIN _chosen_steps USING (run, capture, step)
    INNER JOIN _aligned_traces USING (trace_id)
    LEFT JOIN _kernel_faults AS k USING (trace_id, event_id)
    LEFT JOIN _weak_operators AS w ON p.run = w.run AND p.op_name = w.op_name
    WHERE bound_by = 'gpu_compute' AND (k.fault IS NOT NULL OR efficiency_frac IS NOT NULL)
),

sound AS MATERIALIZED (
    SELECT run, rank, trace_id, event_id, start_ns, end_ns
    FROM _gpu_work
    SEMI JOIN (FROM _single_gpus SEMI JOIN faulty USING (trace_id) WHERE computes_in_parallel) USING (trace_id)
    ANTI JOIN faulty USING (trace_id, event_id)
    ANTI JOIN _kernel_faults USING (trace_id, event_id)
    WHERE kind = 'compute'
),

company AS MATERIALIZED (FROM _as_pieces('sound'))

SELECT
    run, trace_id, event_id, fault,
    least(saved_frac, 1 - sum(within_ns) / nullif(sum(end_ns - start_ns), 0)) AS gain_frac
FROM _with_cover('faulty', 'company')
GROUP BY run, trace_id, event_id, fault, saved_frac;
