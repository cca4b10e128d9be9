-- summary: The collectives and offloads that summaries count, with each instance numbered.
-- scope: run
-- stored: yes
-- requires: nsys_jax
-- grain: run, trace_id, event_id
SELECT
    t.*, e.program, e.execution, e.is_warm_up,
    t.duration_ns - t.overlapped_ns AS exposed_comm_ns,
    t.buffer_bytes
    * if(t.process_group IS NULL, 1, _bus_factor(_operation(t.collective), t.group_size))
    / nullif(t.duration_ns, 0) AS bus_gb_per_s,
    -- An offload has no group: it is one device's own.
    dense_rank() OVER (
        PARTITION BY t.run
        ORDER BY e.program, e.execution, t.name, t.repeat, coalesce(t.process_group, t.trace_id)
    ) AS instance
FROM _xla_recorded_thunks AS t
INNER JOIN _xla_executions AS e USING (trace_id, module_id)
WHERE t.collective IS NOT NULL AND e.is_measured;
