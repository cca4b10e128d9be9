-- summary: Blocking that the user did not write: a setting or the allocator is behind most of its cost.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'blocking_sync'
-- grain: run
-- column: run VARCHAR Run name.
-- column: remedy VARCHAR What it is, and what to do.
WITH calls AS MATERIALIZED (FROM _blocking_calls SEMI JOIN _chosen_spans USING (trace_id, step)),

signs AS (
    SELECT trace_id, name, start_ns
    FROM _host_tree
    SEMI JOIN (FROM _span_names WHERE name IN _unmapping_calls() OR name = _anomaly_check()) USING (trace_id, name)
),

callers AS (
    SELECT
        c.trace_id, caller_id AS event_id,
        min(CASE
            WHEN w.event_id IS NOT NULL
                THEN 'Nearly every launch waits for its kernel. Unset CUDA_LAUNCH_BLOCKING or AMD_SERIALIZE_KERNEL.'
            WHEN _is_convolution(caller_name) AND _waits_for(c.name) = 'event'
                THEN 'Convolutions seem to time their algorithms again and again, as cudnn.benchmark does for each new shape. '
                || 'Turn it off, or pad to a few shapes. The kernels that it tries cost more on top.'
            WHEN unmapping.start_ns - c.end_ns < _usual_latency_ns()
                THEN 'The allocator waits before it unmaps memory: avoid empty_cache(), and leave the allocator room.'
            WHEN checking.start_ns > c.start_ns - _least_stall_ns() AND c.trace_id IN (
                SELECT trace_id FROM _span_names WHERE name = _anomaly_check() AND spans >= 20
            ) THEN 'These look like the checks of anomaly detection. Turn off set_detect_anomaly, which adds kernels too.'
        END) AS remedy
    FROM calls AS c
    LEFT JOIN (SELECT trace_id, event_id FROM _launch_waits) AS w USING (trace_id, event_id)
    ASOF LEFT JOIN (FROM signs WHERE name <> _anomaly_check()) AS unmapping
        ON c.trace_id = unmapping.trace_id AND c.end_ns <= unmapping.start_ns
    ASOF LEFT JOIN (FROM signs WHERE name = _anomaly_check()) AS checking
        ON c.trace_id = checking.trace_id AND c.start_ns >= checking.start_ns
    GROUP BY ALL
)

SELECT c.run, remedy
FROM (FROM _host_causes WHERE cause = 'blocking_sync') AS c
ASOF INNER JOIN _sync_shadows AS s ON c.trace_id = s.trace_id AND c.start_ns >= s.start_ns
LEFT JOIN callers ON s.trace_id = callers.trace_id AND s.event_id = callers.event_id
GROUP BY c.run, remedy
QUALIFY remedy IS NOT NULL AND 2 * sum(time_ns) > sum(sum(time_ns)) OVER (PARTITION BY c.run);
