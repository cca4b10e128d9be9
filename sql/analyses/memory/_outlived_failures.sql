-- summary: Failures that the job outlived, or that are of an earlier attempt, as its later calls and steps show.
--   A snapshot that is dumped at the failure cannot show that itself.
-- scope: run
-- requires: rows of oom_events_v1 WHERE at_ns IS NOT NULL
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The snapshot.
-- column: event_id BIGINT The failure.
WITH progress AS (
    SELECT run, rank, created_at_ns AS at_ns FROM dump_records
    UNION
    SELECT s.run, s.rank, r.at_ns FROM _snapshot_steps AS s INNER JOIN allocator_records AS r USING (trace_id, record_id)
),

-- A handler can make a few more calls.
fifth_last AS (SELECT run, rank, max(at_ns, 5)[5] AS at_ns FROM progress WHERE at_ns IS NOT NULL GROUP BY ALL)

SELECT DISTINCT run, trace_id, event_id
FROM oom_events_v1 AS failure
INNER JOIN fifth_last AS later USING (run)
-- Peers can finish their step. Times that are years apart are of different clocks.
WHERE
    later.at_ns - failure.at_ns BETWEEN if(later.rank = failure.rank, 1, 10) * _least_restart_ns() AND 3e16
    -- Ranks that work apart go on without one that has died.
    AND (later.rank = failure.rank OR (run, failure.rank) NOT IN (SELECT run, rank FROM _log_crashes WHERE rank IS NOT NULL));
