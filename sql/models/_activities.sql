-- summary: Work that runs apart from the thread that asked for it: GPU events and gloo calls.
--   Those in one `lane` (a stream, or a worker thread) run in order.
-- scope: rank
-- stored: bulky
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: name VARCHAR Name as recorded.
-- column: kind VARCHAR As in `gpu_events`.
-- column: device INTEGER GPU index on that rank's host.
-- column: stream BIGINT Stream.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: step BIGINT Its step in `_tiled_spans`; NULL outside those.
-- column: launch_id BIGINT The call that launched it.
-- column: launch_start_ns BIGINT That call's start.
-- column: launch_end_ns BIGINT That call's end.
-- column: launch_thread BIGINT That call's thread.
-- column: lane BIGINT A number for the stream or worker thread.
-- column: is_on_host BOOLEAN Whether it is a gloo call.
WITH gloo AS (
    SELECT
        run, rank, trace_id, event_id, name, thread, start_ns, end_ns,
        regexp_matches(name, '(?i)send|recv') AS is_p2p,
        _is_comm_request(name) AS is_request,
        -- Gloo makes some operations of others, but these only of themselves.
        CASE WHEN is_p2p THEN 'p2p' WHEN _operation(name) IN ('gather', 'scatter', 'broadcast') THEN _operation(name) ELSE '' END AS sort,
        row_number() OVER (PARTITION BY trace_id, sort, is_request ORDER BY start_ns) AS nth
    FROM _host_tree
    WHERE _is_gloo_call(name) OR (_is_comm_request(name) AND category = 'cpu_op')
),

requests AS (FROM gloo WHERE is_request),

-- Nothing joins a gloo span to its request but their order, and failing that, nearness.
paired AS (
    SELECT
        g.*,
        bool_and(coalesce(nth_request.start_ns <= g.start_ns, false)) OVER kin
        AND max(g.nth) OVER kin = max(nearest.nth) OVER kin AS is_in_order,
        if(is_in_order, nth_request, nearest) AS request
    FROM (FROM gloo WHERE NOT is_request) AS g
    ASOF LEFT JOIN requests AS nearest
        ON g.trace_id = nearest.trace_id AND g.sort = nearest.sort
        AND g.start_ns >= nearest.start_ns
    LEFT JOIN requests AS nth_request
        ON g.trace_id = nth_request.trace_id AND g.sort = nth_request.sort
        AND g.nth = nth_request.nth
    WINDOW kin AS (PARTITION BY g.trace_id, g.sort)
),

on_host AS (
    SELECT
        run, rank, trace_id, event_id, name, start_ns, end_ns,
        'comm' AS kind,
        true AS is_on_host,
        (hash('gloo', if(is_p2p, event_id, thread)) >> 1)::BIGINT AS lane,
        -- A monitored barrier sends and receives without a request, on the calling thread.
        coalesce(request.event_id, if(is_p2p, event_id, NULL)) AS launch_id,
        coalesce(request.thread, if(is_p2p, thread, NULL)) AS launch_thread,
        coalesce(request.start_ns, if(is_p2p, start_ns, NULL)) AS launch_start_ns,
        coalesce(request.end_ns, if(is_p2p, start_ns, NULL)) AS launch_end_ns,
        coalesce(request.start_ns, start_ns) AS step_at_ns
    FROM paired
),

step_spans AS (FROM _tiled_spans),

-- A server samples, and may gather its logits, after the step's marker has closed.
between_markers AS (SELECT trace_id, event_id, launch_start_ns AS step_at_ns FROM _gpu_work WHERE step IS NULL AND launch_id IS NOT NULL)

SELECT
    w.run, w.rank, w.trace_id, w.event_id, w.name, w.kind, w.device, w.stream, w.start_ns,
    w.end_ns, coalesce(w.step, later.step) AS step, w.launch_id, w.launch_start_ns, w.launch_end_ns,
    launch.thread AS launch_thread,
    (hash(w.device, w.stream) >> 1)::BIGINT AS lane,
    false AS is_on_host
FROM _gpu_work AS w
LEFT JOIN _host_tree AS launch ON w.trace_id = launch.trace_id AND w.launch_id = launch.event_id
LEFT JOIN _with_step('between_markers', 'step_spans') AS later ON w.trace_id = later.trace_id AND w.event_id = later.event_id
WHERE w.kind <> 'sync'
UNION ALL BY NAME
SELECT * FROM _with_step('on_host', 'step_spans');
