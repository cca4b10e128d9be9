-- summary: Each stretch of autograd work for which the main thread waits.
-- scope: rank
SELECT
    run, rank, trace_id, thread, caller_thread, resumed_ns, is_inferred,
    min(event_id) AS event_id,
    min(start_ns) AS start_ns,
    max(end_ns) AS end_ns
FROM _autograd_calls
GROUP BY ALL;
