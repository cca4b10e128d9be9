-- summary: Traces whose GPU clock disagrees with the host's: work starts before its launch, or ends
--   after a synchronisation that waited for it.
-- scope: rank
-- grain: run, trace_id, is_early
WITH work AS NOT MATERIALIZED (FROM _gpu_work WHERE launch_id IS NOT NULL),

-- A call says neither which device nor which stream it waits for.
scopes AS (
    SELECT trace_id, count(DISTINCT stream) = 1 AS has_one_stream
    FROM work
    GROUP BY trace_id
    HAVING count(DISTINCT device) = 1
),

syncs AS (
    SELECT run, rank, trace_id, start_ns, end_ns
    FROM events
    INNER JOIN scopes USING (trace_id)
    WHERE
        _is_api_call(category) AND contains(name, 'Synchronize') AND _is_runtime_call(name)
        AND (_waits_for(name) = 'device' OR (_waits_for(name) = 'stream' AND has_one_stream))
),

errors AS (
    SELECT run, rank, trace_id, true AS is_early, launch_start_ns - start_ns AS error_ns FROM work
    UNION ALL
    SELECT s.run, s.rank, s.trace_id, false, w.end_ns - s.end_ns
    FROM syncs AS s
    ASOF INNER JOIN work AS w ON s.trace_id = w.trace_id AND s.start_ns >= w.launch_end_ns
)

SELECT run, rank, trace_id, is_early, count(*) AS events, max(error_ns) AS error_ns
FROM errors
WHERE error_ns > _host_clock_error_ns()
GROUP BY ALL;
