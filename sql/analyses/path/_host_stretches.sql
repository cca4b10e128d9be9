-- summary: The path's edges on the host, on each rank's own clock. A long stretch of them that leaves
--   the GPU idle for under a fifth of it `is_paced` by the GPU: a faster host would gain next to nothing.
-- scope: run
WITH cover AS NOT MATERIALIZED (FROM _gpu_cover),

on_host AS (
    SELECT w.* REPLACE (start_ns + offset_ns AS start_ns, end_ns + offset_ns AS end_ns), offset_ns
    FROM _path_walk AS w
    INNER JOIN _aligned_traces USING (trace_id)
    WHERE bound_by IN ('host', 'untraced')
),

-- Within one stretch, the start runs ahead of the summed length by a constant.
stretches AS (
    SELECT
        *,
        end_ns - sum(duration_ns) OVER (PARTITION BY trace_id, step ORDER BY start_ns) AS stretch
    FROM _with_cover('on_host', 'cover')
)

SELECT
    *,
    sum(duration_ns) OVER whole >= _least_pause_ns()
    AND 5 * sum(within_ns) OVER whole > 4 * sum(duration_ns) OVER whole AS is_paced
FROM stretches
WINDOW whole AS (PARTITION BY trace_id, step, stretch);
