-- summary: The GPU work that each synchronising call waited for, in the columns of `_host_waits`.
-- scope: rank
WITH work AS MATERIALIZED (
    SELECT
        trace_id, event_id, previous_id, device, stream, lane, position, start_ns, end_ns, launch_start_ns,
        launch_thread, is_on_host
    FROM _queued_activities
),

calls AS (
    SELECT *, lag(start_ns) OVER (PARTITION BY trace_id, thread, waits_for ORDER BY start_ns) AS previous_ns
    FROM _sync_calls
    WHERE waits_for <> 'stream_wait' AND end_ns > start_ns
),

lanes AS (SELECT DISTINCT trace_id, lane, device, stream FROM work WHERE NOT is_on_host),

-- A call may have waited for each stream that had run dry by the time it returned.
asked AS (
    SELECT
        c.*, l.lane,
        c.waits_for = 'device' OR (c.waits_for = 'stream' AND c.has_record) AS is_certain,
        -- A clock's error is safe to forgive only when the stream is known, or all launches show it.
        c.end_ns + greatest(if(is_certain, _host_clock_error_ns(), 0), least(coalesce(late_ns, 0), c.end_ns - c.start_ns)) AS latest_ns
    FROM calls AS c
    INNER JOIN lanes AS l USING (trace_id)
    LEFT JOIN _gpu_lateness USING (trace_id)
    WHERE
        c.event_recorded_ns IS NULL AND coalesce(c.device = l.device, true)
        AND (c.waits_for <> 'stream' OR coalesce(c.stream = l.stream, true))
),

on_streams AS (
    SELECT
        a.run, a.rank, a.trace_id, a.event_id, a.thread, a.start_ns, a.end_ns,
        w.event_id AS awaited_id,
        NOT (a.is_certain AND a.has_record) AS is_inferred
    FROM asked AS a
    ASOF INNER JOIN (
        SELECT trace_id, lane, event_id, coalesce(launch_start_ns, start_ns) AS queued_ns FROM work
    ) AS w ON a.trace_id = w.trace_id AND a.lane = w.lane AND a.end_ns > w.queued_ns
    INNER JOIN work AS last ON w.trace_id = last.trace_id AND w.event_id = last.event_id
    WHERE a.waits_for <> 'event' AND last.end_ns <= a.latest_ns
    UNION ALL
    -- What another thread launches during the call is queued behind the work that it waits for.
    SELECT a.run, a.rank, a.trace_id, a.event_id, a.thread, a.start_ns, a.end_ns, w.event_id, NOT (a.is_certain AND a.has_record)
    FROM (FROM asked WHERE waits_for <> 'event') AS a
    ASOF INNER JOIN work AS late ON a.trace_id = late.trace_id AND a.lane = late.lane AND a.start_ns < late.launch_start_ns
    INNER JOIN work AS w ON late.trace_id = w.trace_id AND late.previous_id = w.event_id
    WHERE late.launch_thread <> a.thread AND late.launch_start_ns < a.end_ns AND w.end_ns <= a.latest_ns
    UNION ALL
    -- An event may have been recorded anywhere in a stream, so later work can still be running. Only a call that
    -- blocked shows where. One that did not is taken to follow the last work, if it is the first to ask since.
    SELECT a.run, a.rank, a.trace_id, a.event_id, a.thread, a.start_ns, a.end_ns, w.event_id, true
    FROM (FROM asked WHERE waits_for = 'event') AS a
    ASOF INNER JOIN work AS w ON a.trace_id = w.trace_id AND a.lane = w.lane AND a.end_ns >= w.end_ns
    LEFT JOIN work AS next ON w.trace_id = next.trace_id AND w.event_id = next.previous_id
    WHERE coalesce(w.launch_start_ns < a.start_ns, true) AND (
        (coalesce(next.launch_start_ns > a.start_ns, true) AND coalesce(w.launch_start_ns > a.previous_ns, true))
        OR (a.end_ns - a.start_ns > _host_clock_error_ns() AND w.end_ns >= a.start_ns - _host_clock_error_ns())
    )
),

on_events AS (
    SELECT c.run, c.rank, c.trace_id, c.event_id, c.thread, c.start_ns, c.end_ns, w.event_id, false
    FROM calls AS c
    ASOF INNER JOIN (
        SELECT trace_id, device, stream, launch_start_ns, arg_max(event_id, position) AS event_id
        FROM work
        GROUP BY ALL
    ) AS w
        ON c.trace_id = w.trace_id AND c.device = w.device AND c.event_stream = w.stream
        AND c.event_recorded_ns > w.launch_start_ns
)

FROM on_streams UNION ALL FROM on_events;
