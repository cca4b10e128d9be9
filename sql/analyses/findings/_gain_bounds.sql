-- summary: The most that a finding's fix can gain, since the busiest GPU or rank, or the slowest host, would then set the pace.
-- scope: run
-- grain: run, code
-- column: run VARCHAR Run name.
-- column: code VARCHAR The kind of finding.
-- column: room_ns DOUBLE What the tightest of them leaves of a step.
-- column: bound_text VARCHAR Why.
WITH floors AS (
    SELECT
        run, busy_ns AS floor_ns,
        'the GPU of rank ' || busiest_rank || ' has ' || _duration(busy_ns) || ' of work in a step' AS bound_text,
        ['host_bound', 'launch_bound', 'blocking_sync', 'input_starvation', 'graph_misses'] AS codes
    FROM _busiest_gpu
    UNION ALL
    -- Fusing kernels spares the host too, and so is not here.
    SELECT
        run, pace_ns, 'the host takes ' || _duration(pace_ns) || ' to issue a step under the profiler',
        ['gpu_bound', 'dominant_kernel', 'inefficient_kernel', 'misaligned_gemm']
    FROM _host_pace
)

SELECT DISTINCT ON (run, code) run, code, greatest(step_ns - floor_ns, 0) AS room_ns, bound_text
FROM (
    SELECT run, floor_ns, bound_text, unnest(codes || ['exposed_communication', 'low_bus_bandwidth']) AS code FROM floors
    UNION ALL
    SELECT
        run, fed_ns,
        'rank ' || busiest_rank || ' works for ' || _duration(fed_ns) || ' a step besides loading'
        || if(fed_ns > 1.1 * quick_ns, ' (others for ' || _duration(quick_ns) || ': fix that rank too)', ''),
        'input_starvation'
    FROM _fed_pace
)
INNER JOIN (SELECT run, avg(duration_ns) AS step_ns FROM _chosen_steps GROUP BY run) USING (run)
ORDER BY run, code, floor_ns DESC, bound_text;
