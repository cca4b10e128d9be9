-- summary: Kernels on the path with a known fault, each with the share that its fix would save.
-- scope: run
-- requires: rows of _path_totals WHERE bound_by = 'gpu_compute'
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: fault VARCHAR As in `_kernel_faults`, or else `inefficient_kernel`.
-- column: gain_frac DOUBLE The share saved.
SELECT DISTINCT
    p.run, trace_id, event_id,
    coalesce(k.fault, 'inefficient_kernel') AS fault,
    coalesce(k.gain_frac, 1 - efficiency_frac / 0.5) AS gain_frac
FROM _path_segments AS p
SEMI JOIN _chosen_steps USING (run, capture, step)
LEFT JOIN _kernel_faults AS k USING (trace_id, event_id)
LEFT JOIN _weak_operators AS w ON p.run = w.run AND p.op_name = w.op_name
WHERE bound_by = 'gpu_compute' AND (k.fault IS NOT NULL OR efficiency_frac IS NOT NULL);
