-- summary: The dependency graph within each trace. `work_ns` is the time that an edge takes by
--   itself; waiting takes none. Edges with a `lane` form the chains of threads and streams.
-- scope: rank
-- grain: run, trace_id, from_node, to_node, kind
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: kind VARCHAR `host`, `run`, `stream`, `launch`, `stream_wait`, `host_wait`, `hand_off` or
--   `backlog`.
-- column: from_node BIGINT The earlier node.
-- column: to_node BIGINT The later node.
-- column: from_ns BIGINT The earlier node's time.
-- column: to_ns BIGINT The later node's time.
-- column: work_ns BIGINT Time that it takes by itself, without waiting.
-- column: is_inferred BOOLEAN Whether it was inferred rather than recorded.
-- column: lane BIGINT The thread or stream that it is a link of.
-- column: position BIGINT Place in the order.
WITH work AS NOT MATERIALIZED (FROM _queued_activities)

SELECT
    run, rank, trace_id, 'host' AS kind,
    node AS from_node, next_node AS to_node, at_ns AS from_ns, next_ns AS to_ns,
    if(is_waiting, 0, next_ns - at_ns) AS work_ns,
    false AS is_inferred,
    thread AS lane,
    position
FROM _host_points
WHERE next_node IS NOT NULL
UNION ALL
SELECT
    run, rank, trace_id, 'run', _node(event_id, 'start'), _node(event_id, 'end'), start_ns, end_ns,
    end_ns - coalesce(asked_ns, start_ns), false, lane, 2 * position
FROM work
LEFT JOIN (SELECT trace_id, event_id, start_ns AS asked_ns FROM _late_waits) USING (trace_id, event_id)
UNION ALL
SELECT
    run, rank, trace_id, 'stream', _node(previous_id, 'end'), _node(event_id, 'start'),
    previous_end_ns, start_ns, 0, false, lane, 2 * position - 1
FROM work
WHERE previous_id IS NOT NULL
UNION ALL
SELECT
    run, rank, trace_id, 'launch', _node(launch_id, 'launch'), _node(event_id, 'start'),
    launched_ns, start_ns, 0, false, NULL, NULL
FROM work
WHERE launch_id IS NOT NULL
UNION ALL
SELECT
    s.run, s.rank, s.trace_id, 'stream_wait', _node(s.awaited_id, 'end'), _node(s.event_id, 'start'),
    awaited.end_ns, waiter.start_ns, 0, s.is_inferred, NULL, NULL
FROM _stream_waits AS s
INNER JOIN work AS waiter USING (trace_id, event_id)
INNER JOIN work AS awaited ON s.trace_id = awaited.trace_id AND s.awaited_id = awaited.event_id
UNION ALL
SELECT
    h.run, h.rank, h.trace_id, 'host_wait', _node(h.awaited_id, 'end'), _node(h.event_id, 'resume'),
    awaited.end_ns, h.end_ns, 0, h.is_inferred, NULL, NULL
FROM _host_waits AS h
INNER JOIN work AS awaited ON h.trace_id = awaited.trace_id AND h.awaited_id = awaited.event_id
UNION ALL
-- The span of a gloo send or receive lasts until the thread asks for it, however soon it was done.
SELECT
    h.run, h.rank, trace_id, 'launch', _node(event_id, 'block'), _node(event_id, 'end'), h.start_ns, w.end_ns,
    0, true, NULL, NULL
FROM _late_waits AS h
INNER JOIN work AS w USING (trace_id, event_id)
UNION ALL
SELECT
    run, rank, trace_id, 'hand_off',
    unnest([_node(event_id, 'block'), _node(event_id, 'hand_back')]),
    unnest([_node(event_id, 'take_over'), _node(event_id, 'resume')]),
    unnest([start_ns, end_ns]), unnest([start_ns, resumed_ns]), 0, is_inferred, NULL, NULL
FROM _hand_offs
WHERE resumed_ns > start_ns
UNION ALL
-- No change to the step makes the backlog end sooner.
SELECT
    b.run, b.rank, trace_id, 'backlog', p.node, _node(b.event_id, 'start'), p.at_ns, w.start_ns,
    b.end_ns - p.at_ns, true, NULL, NULL
FROM _backlogs AS b
INNER JOIN work AS w USING (trace_id, event_id)
INNER JOIN (FROM _host_points WHERE position = 1) AS p USING (trace_id)
WHERE p.thread = w.launch_thread AND p.at_ns < b.end_ns;
