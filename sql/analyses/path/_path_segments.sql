-- summary: The segments of `critical_path`, in no order, which summaries do not need. Where
--   the GPU paces the host, the GPU's work takes its place.
-- scope: run
-- requires: trace
-- stored: yes
-- grain: run, capture, step, start_ns
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: rank INTEGER Global rank.
-- column: name VARCHAR Name as recorded.
-- column: bound_by VARCHAR As in `critical_path`.
-- column: duration_ns BIGINT End minus start.
-- column: annotation VARCHAR The innermost user label's name.
-- column: op_name VARCHAR The innermost operator's name.
-- column: is_inferred BOOLEAN Whether it was inferred rather than recorded.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: idle_ns BIGINT For a segment on the host, the part in which its GPU had no work.
WITH cover AS NOT MATERIALIZED (FROM _gpu_cover),

judged AS MATERIALIZED (FROM _host_stretches),

taken_over AS (
    SELECT
        s.run, capture, step, s.rank, trace_id, c.event_id,
        min(greatest(s.start_ns, c.start_ns) - offset_ns) AS from_ns,
        max(least(s.end_ns, c.end_ns) - offset_ns) AS to_ns
    FROM (SELECT *, unnest(range(first_piece, last_piece + 1)) AS position FROM judged WHERE is_paced) AS s
    INNER JOIN cover AS c USING (trace_id, position)
    WHERE greatest(s.start_ns, c.start_ns) < least(s.end_ns, c.end_ns)
    GROUP BY s.run, capture, step, s.rank, trace_id, c.event_id, stretch
),

-- Ten times as many as the edges, so they are cut late and get their names last.
spans AS (
    SELECT
        e.run, capture, e.step, e.rank, e.trace_id, e.name, is_inferred, offset_ns, is_paced,
        coalesce(inner_id, e.event_id) AS event_id,
        coalesce(inner_id, span_id) AS span_id,
        if(inner_id IS NULL, bound_by, 'host') AS bound_by,
        greatest(e.start_ns, h.start_ns) AS start_ns,
        least(e.end_ns, h.end_ns) AS end_ns
    FROM judged AS e
    LEFT JOIN (
        SELECT h.*, if(marker.event_id IS NULL, event_id, NULL) AS inner_id
        FROM _host_pieces AS h
        LEFT JOIN _marker_spans AS marker USING (trace_id, event_id)
    ) AS h USING (trace_id, node)
    WHERE h.node IS NULL OR greatest(e.start_ns, h.start_ns) < least(e.end_ns, h.end_ns)
),

covered AS MATERIALIZED (FROM _with_cover('spans', 'cover')),

segments AS (
    SELECT *, NULL::BIGINT AS idle_ns FROM _path_walk WHERE bound_by NOT IN ('host', 'untraced')
    UNION ALL BY NAME
    SELECT
        * REPLACE (start_ns - offset_ns AS start_ns, end_ns - offset_ns AS end_ns),
        end_ns - start_ns - within_ns AS idle_ns
    FROM covered
    WHERE NOT is_paced
    UNION ALL BY NAME
    SELECT
        s.* REPLACE (
            greatest(s.start_ns, c.end_ns) - offset_ns AS start_ns, least(s.end_ns, next_ns) - offset_ns AS end_ns
        ),
        least(s.end_ns, next_ns) - greatest(s.start_ns, c.end_ns) AS idle_ns
    FROM (SELECT *, unnest(range(first_piece, last_piece + 1)) AS position FROM covered WHERE is_paced) AS s
    INNER JOIN cover AS c USING (trace_id, position)
    WHERE greatest(s.start_ns, c.end_ns) < least(s.end_ns, next_ns)
    UNION ALL BY NAME
    SELECT
        t.*, from_ns AS start_ns, to_ns AS end_ns, w.name, w.launch_id AS span_id,
        if(w.kind = 'memory', 'gpu_memory', 'gpu_compute') AS bound_by, true AS is_inferred
    FROM taken_over AS t
    INNER JOIN _gpu_work AS w USING (trace_id, event_id)
)

SELECT
    s.run, capture, step, s.rank,
    coalesce(s.name, c.name) AS name,
    bound_by, end_ns - start_ns AS duration_ns, c.annotation,
    if(replayed.event_id IS NULL, c.op_name, replayed.op_name) AS op_name,
    is_inferred, start_ns, end_ns, s.trace_id, s.event_id, idle_ns
FROM segments AS s
LEFT JOIN _host_context AS c ON s.trace_id = c.trace_id AND s.span_id = c.event_id
LEFT JOIN (
    SELECT r.trace_id, r.event_id, c.op_name
    FROM _replayed_work AS r
    INNER JOIN _host_context AS c ON r.origin_trace = c.trace_id AND r.origin_id = c.event_id
) AS replayed ON s.trace_id = replayed.trace_id AND s.event_id = replayed.event_id;
