-- summary: The host spans and GPU work of the chosen steps, for comparing two traces.
-- param: hta_side VARCHAR = 'ALL' `CPU`, `GPU` or `ALL`.
SELECT * EXCLUDE (trace_id)
FROM _hta_events
WHERE
    iteration >= 0 AND _in_steps(iteration)
    AND coalesce(getvariable('hta_side'), 'ALL') IN ('ALL', if(_is_gpu_work(cat), 'GPU', 'CPU'))
ORDER BY run, rank, trace_id, "index";
