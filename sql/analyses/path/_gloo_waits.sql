-- summary: Waits for gloo, in the columns of `_host_waits`. Nothing marks one. It shows as a pause
--   of the calling thread that ends about when the call does.
-- scope: rank
-- requires: rows of _activities WHERE is_on_host
-- grain: run, trace_id, awaited_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: thread BIGINT A number for the process and thread.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: awaited_id BIGINT The activity that it waits for.
-- column: is_inferred BOOLEAN Whether it was inferred rather than recorded.
WITH calls AS (FROM _activities WHERE is_on_host),

-- The span of a send or receive is closed by the thread itself, which so cannot wake before that.
probes AS (
    SELECT
        c.*,
        c.end_ns - c.start_ns AS call_ns,
        thread = launch_thread AS is_closed_by_caller,
        unnest(if(is_closed_by_caller, [1], [1, _gloo_early_wake_ns(call_ns), _gloo_late_close_ns(call_ns)])) AS before_ns
    FROM calls AS c
    INNER JOIN _host_tree USING (trace_id, event_id)
),

pauses AS (
    SELECT
        g.run, g.rank, g.trace_id, g.event_id, g.launch_end_ns, g.end_ns AS call_end_ns, g.call_ns, g.is_closed_by_caller,
        s.thread, s.end_ns,
        g.before_ns > _gloo_early_wake_ns(g.call_ns) AS is_far,
        greatest(s.start_ns, g.launch_start_ns) AS start_ns,
        s.event_id AS owner_id,
        least(s.end_ns, g.end_ns) - greatest(s.start_ns, g.start_ns) AS overlap_ns
    FROM probes AS g
    ASOF INNER JOIN (SELECT * FROM _host_slices SEMI JOIN calls USING (trace_id)) AS s
        ON g.trace_id = s.trace_id AND g.launch_thread = s.thread AND g.end_ns - g.before_ns >= s.start_ns
    WHERE
        overlap_ns > 0
        AND s.end_ns - g.end_ns <= greatest(_gloo_late_wake_ns(), (s.end_ns - s.start_ns) // 4)
),

candidates AS (
    SELECT
        p.*,
        -- A span that the thread opened after the request is work beside the call, unless it is named for waiting.
        coalesce(owner.start_ns < launch_end_ns OR _awaits_collective(owner.name), true) AS may_be_wait,
        coalesce(max(overlap_ns) FILTER (may_be_wait AND NOT is_far) OVER (PARTITION BY p.trace_id, p.event_id), 0) AS near_ns
    FROM pauses AS p
    LEFT JOIN _host_tree AS owner ON p.trace_id = owner.trace_id AND p.owner_id = owner.event_id
    WHERE NOT coalesce(_is_aten(owner.name), false)
),

-- A thread that pauses again for the rest of the call had not been woken.
waits AS (
    SELECT DISTINCT ON (trace_id, event_id) *, owner_id IS DISTINCT FROM event_id AS is_inferred
    FROM candidates
    WHERE NOT is_far OR (may_be_wait AND 2 * overlap_ns > call_ns AND 2 * near_ns < call_end_ns - end_ns)
    ORDER BY trace_id, event_id, overlap_ns DESC, start_ns
)

-- Calls that end in one pause are one wait, which the last of them ends.
SELECT
    run, rank, trace_id,
    if(is_closed_by_caller, event_id, arg_max(event_id, (call_end_ns, event_id)) OVER pause) AS event_id,
    thread, start_ns, end_ns, waits.event_id AS awaited_id, is_inferred
FROM waits
WINDOW pause AS (PARTITION BY trace_id, thread, start_ns, end_ns, is_closed_by_caller);
