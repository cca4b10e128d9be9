-- summary: How each GPU's time divides: over the recording or, where sums keep to the typical steps,
--   over their time. Another step's work may run in that, and is not idleness.
-- scope: run
-- grain: run, rank, device
SELECT run, rank, device, sum(COLUMNS('^(span|busy|compute|comm|exposed_comm)_ns'))
FROM (
    FROM temporal_breakdown_v1 ANTI JOIN _typical_gpu_time USING (run)
    UNION ALL BY NAME
    FROM _typical_gpu_time
)
GROUP BY run, rank, device
QUALIFY _is_gpu_in_use(sum(busy_ns), max(sum(busy_ns)) OVER (PARTITION BY run, rank));
