-- summary: Idle causes in `analyze`. Side streams idle by design, so only the busiest counts.
-- scope: run
WITH busiest AS (
    SELECT trace_id, device, stream
    FROM _gpu_work
    GROUP BY trace_id, device, stream
    QUALIFY row_number() OVER (
        PARTITION BY trace_id, device
        ORDER BY sum(duration_ns) FILTER (kind = 'compute') DESC, sum(duration_ns) DESC, stream
    ) = 1
)

SELECT run, cause, sum(idle_ns) / sum(sum(idle_ns)) OVER (PARTITION BY run) AS cause_frac
FROM idle_time_v1 AS i
SEMI JOIN busiest AS b
    ON i.trace_id = b.trace_id
    AND i.device IS NOT DISTINCT FROM b.device AND i.stream IS NOT DISTINCT FROM b.stream
GROUP BY run, cause
ORDER BY run, sum(idle_ns) DESC;
