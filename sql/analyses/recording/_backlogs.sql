-- summary: Until when each trace's GPU was still busy with work from before the recording. That
--   work is often not in the file, and shows only in how long the first launch or wait took.
-- scope: rank
-- requires: rows of _gpu_work
-- stored: yes
-- grain: run, trace_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The first launched event of the busiest stream.
-- column: end_ns BIGINT When the backlog ended.
WITH streams AS (
    SELECT
        run, rank, trace_id,
        arg_min(w, start_ns) FILTER (launch_id IS NOT NULL) AS opening,
        max(end_ns) FILTER (is_backlog) AS seen_until_ns,
        sum(duration_ns) FILTER (kind = 'compute' AND launch_id IS NOT NULL) AS work_ns
    FROM _gpu_work AS w
    GROUP BY run, rank, trace_id, device, stream
),

firsts AS MATERIALIZED (
    SELECT
        run, rank, trace_id, opening.event_id, opening.start_ns, seen_until_ns,
        -- A copy's call lasts as long as it waits. A slow launch is warm-up.
        if(opening.kind = 'memory', opening.launch_start_ns, opening.launch_end_ns) AS queued_ns
    FROM streams
    WHERE work_ns > 0
    QUALIFY row_number() OVER (PARTITION BY trace_id ORDER BY work_ns DESC, opening.event_id) = 1
),

-- The step's own work on another stream may be what the first event waits for, and a compute
-- kernel that overtakes it shows that the GPU had room.
own_work AS (
    SELECT
        trace_id,
        sum(least(w.end_ns, f.start_ns) - w.start_ns) AS own_ns,
        bool_or(w.kind = 'compute' AND w.launch_start_ns > f.queued_ns) AS is_overtaken
    FROM firsts AS f
    INNER JOIN _gpu_work AS w USING (trace_id)
    WHERE w.launch_id IS NOT NULL AND w.start_ns < f.start_ns
    GROUP BY trace_id
),

waits AS (
    SELECT trace_id, max(c.end_ns) AS waited_until_ns, sum(c.duration_ns) AS waited_ns
    FROM firsts AS f
    INNER JOIN events AS c USING (trace_id)
    WHERE
        c.end_ns <= f.start_ns AND c.duration_ns >= _least_stall_ns() AND _is_api_call(c.category)
        AND _waits_for(c.name) <> 'stream_wait' AND NOT _is_allocator_call(c.name)
    GROUP BY trace_id
)

SELECT
    run, rank, trace_id, event_id,
    CASE
        WHEN seen_until_ns - queued_ns > _usual_latency_ns() THEN seen_until_ns
        WHEN is_overtaken OR own_ns > (start_ns - queued_ns) / 2 THEN NULL
        -- Unseen work is inferred only where waiting for it is most of what happened until then.
        WHEN start_ns - queued_ns >= greatest(_least_stall_ns(), queued_ns - began_ns) THEN start_ns
        WHEN own_ns IS NULL AND 2 * waited_ns >= waited_until_ns - began_ns THEN waited_until_ns
    END AS end_ns
FROM firsts
INNER JOIN (SELECT trace_id, min(start_ns) AS began_ns FROM _step_spans GROUP BY ALL) USING (trace_id)
LEFT JOIN own_work USING (trace_id)
LEFT JOIN waits USING (trace_id)
WHERE end_ns IS NOT NULL;
