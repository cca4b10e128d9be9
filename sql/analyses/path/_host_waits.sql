-- summary: Stretches in which a host thread is blocked, with a row for each activity it awaits.
-- scope: rank
-- stored: yes
WITH work AS MATERIALIZED (
    SELECT
        run, rank, trace_id, event_id, kind, device, stream, lane, position, start_ns, end_ns,
        launch_id, launch_thread, launch_start_ns, launch_end_ns, is_on_host
    FROM _queued_activities
),

calls AS (FROM _sync_calls WHERE waits_for <> 'stream_wait' AND end_ns > start_ns),

lanes AS (SELECT DISTINCT trace_id, lane, device, stream FROM work WHERE NOT is_on_host),

-- A call may have waited for each stream that had run dry by the time it returned.
asked AS (
    SELECT
        c.*, l.lane,
        c.waits_for = 'device' OR (c.waits_for = 'stream' AND c.has_record) AS is_certain,
        -- The two clocks differ a little, which is safe to forgive when the stream is known.
        c.end_ns + if(is_certain, 20000, 0) AS latest_ns
    FROM calls AS c
    INNER JOIN lanes AS l USING (trace_id)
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
    -- An event may have been recorded anywhere in a stream, so later work can still be running.
    SELECT a.run, a.rank, a.trace_id, a.event_id, a.thread, a.start_ns, a.end_ns, w.event_id, true
    FROM (FROM asked WHERE waits_for = 'event') AS a
    ASOF INNER JOIN work AS w ON a.trace_id = w.trace_id AND a.lane = w.lane AND a.end_ns >= w.end_ns
    WHERE coalesce(w.launch_start_ns < a.start_ns, true)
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
),

-- A copy to or from pageable memory blocks its caller, whatever the call is named.
on_copies AS (
    SELECT
        w.run, w.rank, w.trace_id, w.launch_id, w.launch_thread, w.launch_start_ns,
        w.launch_end_ns, w.event_id, contains(launch.name, 'Async')
    FROM work AS w
    INNER JOIN _activities AS copy USING (trace_id, event_id)
    INNER JOIN _host_tree AS launch ON w.trace_id = launch.trace_id AND w.launch_id = launch.event_id
    WHERE
        w.kind = 'memory' AND w.end_ns <= w.launch_end_ns AND w.launch_end_ns > w.launch_start_ns
        AND contains(launch.name, 'Memcpy')
        AND (NOT contains(launch.name, 'Async') OR NOT regexp_matches(copy.name, 'Pinned|DtoD|PtoP'))
),

-- Nothing marks a wait for gloo. It shows as a pause of the calling thread that ends about when
-- the call does: a little after, or up to half a millisecond before.
gloo_pauses AS (
    SELECT
        g.run, g.rank, g.trace_id, g.event_id, s.thread, s.end_ns,
        greatest(s.start_ns, g.launch_start_ns) AS start_ns,
        s.event_id AS owner_id,
        least(s.end_ns, g.end_ns) - greatest(s.start_ns, g.start_ns) AS overlap_ns
    FROM (
        SELECT *, end_ns - unnest([1, 600000]) AS probe_ns FROM work WHERE is_on_host
    ) AS g
    ASOF INNER JOIN (
        SELECT * FROM _host_slices SEMI JOIN (FROM work WHERE is_on_host) USING (trace_id)
    ) AS s ON g.trace_id = s.trace_id AND g.launch_thread = s.thread AND g.probe_ns >= s.start_ns
    WHERE overlap_ns > 0 AND s.end_ns - g.end_ns <= greatest(3000000, (s.end_ns - s.start_ns) // 4)
),

on_gloo AS (
    SELECT DISTINCT ON (p.trace_id, p.event_id)
        p.run, p.rank, p.trace_id, p.event_id, p.thread, p.start_ns, p.end_ns, p.event_id,
        p.owner_id IS DISTINCT FROM p.event_id
    FROM gloo_pauses AS p
    LEFT JOIN _host_tree AS owner ON p.trace_id = owner.trace_id AND p.owner_id = owner.event_id
    WHERE NOT coalesce(starts_with(owner.name, 'aten::'), false)
    ORDER BY p.trace_id, p.event_id, p.overlap_ns DESC, p.start_ns
)

FROM on_streams UNION ALL FROM on_events UNION ALL FROM on_copies UNION ALL FROM on_gloo;
