-- summary: What each blocking operator costs the host: itself, and afterwards as long as it was
--   blocked, which is the lead over the GPU that it gave up.
-- scope: rank
-- requires: rows of _blocking_calls
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: name VARCHAR Name as recorded.
-- column: step BIGINT Step number; NULL outside every step.
-- column: start_ns BIGINT Start.
-- column: own_end_ns BIGINT The operator's end.
-- column: end_ns BIGINT The end of what it exposes.
-- column: call VARCHAR The runtime call in which it blocks longest.
-- column: is_upload BOOLEAN Whether it is a long upload from pageable memory.
WITH uploads AS (
    SELECT trace_id, launch_id AS event_id
    FROM _gpu_work
    WHERE _is_pageable(name) AND _copy_direction(name) = 'HtoD' AND duration_ns > _usual_latency_ns()
),

-- After a recording's last launch there is nothing left to run ahead to, unless steps repeat.
horizons AS (
    SELECT trace_id, max(at_ns) AS horizon_ns
    FROM (
        SELECT trace_id, launch_start_ns AS at_ns FROM _gpu_work
        UNION ALL
        SELECT trace_id, max(end_ns) FROM _step_spans GROUP BY trace_id HAVING count(*) > 1
    )
    GROUP BY trace_id
)

SELECT
    run, rank, trace_id, caller_id AS event_id, caller_name AS name, min(step) AS step,
    caller_start_ns AS start_ns,
    caller_end_ns AS own_end_ns,
    caller_end_ns + if(caller_end_ns < horizon_ns, sum(b.end_ns - b.start_ns), 0)::BIGINT AS end_ns,
    arg_max(b.name, (b.end_ns - b.start_ns, b.name)) AS call,
    bool_or(uploads.event_id IS NOT NULL) AS is_upload
FROM _blocking_calls AS b
INNER JOIN horizons USING (trace_id)
-- A library that starts in such a call gives up no lead.
ANTI JOIN _warm_ups USING (trace_id, event_id)
LEFT JOIN uploads USING (trace_id, event_id)
WHERE caller_start_ns <= horizon_ns
GROUP BY run, rank, trace_id, caller_id, caller_name, caller_start_ns, caller_end_ns, horizon_ns;
