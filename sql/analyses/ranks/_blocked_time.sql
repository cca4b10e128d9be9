-- summary: For each rank and step, the time in which it did nothing but wait for its peers. A call
--   whose other members are all unknown counts whole.
-- scope: run
-- requires: rows of _arrivals
-- stored: yes
-- grain: run, trace_id, step
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: blocked_ns BIGINT Time in which it only waited.
-- column: matched_ns BIGINT The part of that in which no member was unknown.
WITH waits AS (
    SELECT
        trace_id, event_id, step, is_on_host, members_seen < group_size AS is_unseen,
        start_ns + offset_ns AS start_ns, released_ns + offset_ns AS end_ns
    FROM _arrivals
    WHERE released_ns > start_ns
    UNION ALL
    SELECT trace_id, event_id, step, is_on_host, true, start_ns, end_ns FROM _unseen_calls WHERE is_alone
),

-- A gloo call costs time only while the calling thread stands still for it, or for one that is queued behind it.
pauses AS MATERIALIZED (
    SELECT h.trace_id, h.awaited_id, h.start_ns, h.end_ns, a.start_ns AS begun_ns
    FROM _host_waits AS h
    INNER JOIN (FROM _activities WHERE is_on_host) AS a ON h.trace_id = a.trace_id AND h.awaited_id = a.event_id
),

held AS (
    SELECT w.*, p.start_ns AS from_ns, p.end_ns AS to_ns
    FROM waits AS w
    INNER JOIN pauses AS p ON w.trace_id = p.trace_id AND w.event_id = p.awaited_id
    UNION ALL
    SELECT w.*, p.start_ns, p.end_ns
    FROM (FROM waits WHERE is_on_host) AS w
    ASOF INNER JOIN (SELECT trace_id, start_ns, end_ns, max(begun_ns) AS begun_ns FROM pauses GROUP BY ALL) AS p
        ON w.trace_id = p.trace_id AND w.end_ns > p.start_ns
    WHERE p.begun_ns >= w.end_ns
),

work AS NOT MATERIALIZED (
    SELECT trace_id, step, 'comm' AS kind, start_ns, end_ns, is_unseen FROM waits WHERE NOT is_on_host
    UNION ALL
    SELECT trace_id, step, 'comm', greatest(start_ns, from_ns), least(end_ns, to_ns), is_unseen
    FROM held
    WHERE greatest(start_ns, from_ns) < least(end_ns, to_ns)
    UNION ALL
    SELECT trace_id, step, 'comm', start_ns, end_ns, false FROM _barriers WHERE end_ns > start_ns
    UNION ALL
    SELECT trace_id, step, kind, start_ns, end_ns, false
    FROM _activities
    WHERE kind = 'compute'
),

-- A step that has unknown members is measured again, with their calls.
measures AS (
    SELECT * EXCLUDE (is_unseen), false AS has_unseen FROM work WHERE NOT is_unseen
    UNION ALL
    SELECT * EXCLUDE (is_unseen), true FROM work SEMI JOIN (FROM waits WHERE is_unseen) USING (trace_id, step)
),

slices AS (SELECT * FROM _kind_slices('measures', (trace_id, step, has_unseen)))

SELECT
    t.run, t.rank, trace_id, t.capture, step,
    coalesce(max(exposed_comm_ns), 0) AS blocked_ns,
    coalesce(max(exposed_comm_ns) FILTER (NOT has_unseen), 0) AS matched_ns
FROM (SELECT trace_id, step FROM _arrivals UNION SELECT trace_id, step FROM _unseen_calls)
INNER JOIN _aligned_traces AS t USING (trace_id)
LEFT JOIN _kind_totals('slices') USING (trace_id, step)
GROUP BY t.run, t.rank, trace_id, t.capture, step;
