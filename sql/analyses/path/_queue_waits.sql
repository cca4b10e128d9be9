-- summary: Launches that block on a full queue, in the columns of `_host_waits`. Such a call is
--   slow, and returns when an event far ahead of its own has ended and so made room.
-- scope: rank
-- requires: rows of _queued_activities
--   WHERE previous_end_ns > launch_end_ns AND launch_end_ns - launch_start_ns > _usual_latency_ns()
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: thread BIGINT A number for the process and thread.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: awaited_id BIGINT The activity that it waits for.
-- column: is_inferred BOOLEAN Whether it was inferred rather than recorded.
-- A graph takes long to launch in any case, so a launch was held only if it takes twice as long as its like, or
-- half as long as the graph runs.
WITH unheld_graphs AS (
    SELECT trace_id, launch_id, max(launch_end_ns - launch_start_ns) AS call_ns
    FROM _queued_activities
    WHERE launch_id IS NOT NULL
    GROUP BY trace_id, launch_id
    HAVING count(*) > 1
    QUALIFY call_ns < least(2 * min(call_ns) OVER (PARTITION BY trace_id, count(*)), sum(end_ns - start_ns) / 2)
),

held AS (
    SELECT
        run, rank, trace_id, device, lane, launch_id, launch_thread, launch_start_ns, launch_end_ns,
        min(position) AS position
    FROM _queued_activities
    ANTI JOIN unheld_graphs USING (trace_id, launch_id)
    WHERE
        NOT is_on_host AND previous_end_ns > launch_end_ns
        AND launch_end_ns - launch_start_ns > _usual_latency_ns()
    GROUP BY ALL
),

-- A queue holds about a thousand entries, and its streams share them.
deep AS MATERIALIZED (
    SELECT h.*, if(w.end_ns > h.launch_start_ns, w.event_id, NULL) AS awaited_id, w.end_ns AS awaited_ns
    FROM held AS h
    ASOF LEFT JOIN _queued_activities AS w
        ON h.trace_id = w.trace_id AND h.lane = w.lane AND h.launch_end_ns >= w.end_ns
    WHERE h.position - coalesce(w.position, 0) >= 100
),

released AS (
    FROM deep WHERE awaited_id IS NOT NULL
    UNION ALL
    -- A stream that stands still waits for another, whose kernel makes the room.
    SELECT d.* REPLACE (w.event_id AS awaited_id, w.end_ns AS awaited_ns)
    FROM (FROM deep WHERE awaited_id IS NULL AND launch_end_ns - launch_start_ns >= _least_stall_ns()) AS d
    ASOF INNER JOIN _queued_activities AS w
        ON d.trace_id = w.trace_id AND d.device = w.device AND d.launch_end_ns >= w.end_ns
    WHERE d.launch_end_ns - w.end_ns <= _usual_latency_ns() AND coalesce(w.launch_start_ns < d.launch_start_ns, true)
)

SELECT DISTINCT ON (trace_id, launch_id)
    run, rank, trace_id, launch_id AS event_id, launch_thread AS thread,
    launch_start_ns AS start_ns, launch_end_ns AS end_ns, awaited_id, true AS is_inferred
FROM released
ORDER BY trace_id, launch_id, awaited_ns DESC;
