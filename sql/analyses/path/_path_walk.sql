-- summary: The edges of the critical path, each with what bounds it. One along a thread has the `node`
--   that it leads to, and is `untraced` until cut into spans. The others are named after `span_id`.
-- scope: run
-- stored: bulky
-- grain: run, capture, step, start_ns
-- param: launch_latency_ns BIGINT = 50000 A GPU event's delay counts as `launch` up to this.
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: rank INTEGER Global rank.
-- column: name VARCHAR The activity's name; NULL along a thread.
-- column: bound_by VARCHAR As in `critical_path`.
-- column: duration_ns BIGINT End minus start.
-- column: node BIGINT Along a thread, where it leads.
-- column: span_id BIGINT The activity's launch, or else the activity.
-- column: is_inferred BOOLEAN Whether it was inferred rather than recorded.
-- column: start_ns BIGINT Start, on the aligned clock.
-- column: end_ns BIGINT End.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The activity's row in `events`.
WITH path AS (
    SELECT
        p.* REPLACE (p.node - t.node_base AS node),
        t.rank, t.trace_id, t.offset_ns,
        p.node % 16 <= _node(0, 'end') AS is_activity
    FROM _path_edges AS p
    INNER JOIN _aligned_traces AS t ON p.run = t.run AND p.node >> 40 = t.node_base >> 40
),

activities AS (
    SELECT
        p.*, a.event_id, a.name, coalesce(a.launch_id, a.event_id) AS span_id,
        p.start_ns + coalesce(getvariable('launch_latency_ns'), 50000) AS usual_ns,
        CASE
            WHEN p.kind IN ('run', 'transfer') THEN CASE a.kind
                WHEN 'comm' THEN 'communication' WHEN 'memory' THEN 'gpu_memory' ELSE 'gpu_compute'
            END
            WHEN a.is_on_host THEN if(p.kind = 'unexplained', 'untraced', 'host')
            WHEN p.kind = 'launch' THEN 'launch'
            WHEN p.kind <> 'unexplained' AND a.launch_id IS NOT NULL AND p.end_ns <= usual_ns
                THEN 'launch'
            ELSE 'gap'
        END AS bound_by
    FROM _activities AS a
    INNER JOIN path AS p ON a.trace_id = p.trace_id AND a.event_id = _event_of(p.node)
    WHERE p.is_activity
),

segments AS (
    SELECT
        run, capture, step, rank, trace_id, is_inferred, start_ns, end_ns,
        if(kind = 'unexplained', NULL, node) AS node, 'untraced' AS bound_by
    FROM path
    WHERE NOT is_activity AND end_ns > start_ns
    UNION ALL BY NAME
    SELECT
        run, capture, step, rank, trace_id, event_id, name, span_id, bound_by, is_inferred, start_ns,
        if(bound_by = 'launch', least(end_ns, usual_ns), end_ns) AS end_ns
    FROM activities
    WHERE bound_by <> 'launch' OR usual_ns > start_ns
    UNION ALL BY NAME
    SELECT
        run, capture, step, rank, trace_id, event_id, name, span_id, 'gap' AS bound_by, is_inferred,
        greatest(usual_ns, start_ns) AS start_ns, end_ns
    FROM activities
    WHERE bound_by = 'launch' AND end_ns > usual_ns
)

SELECT
    run, capture, step, rank, name, bound_by, end_ns - start_ns AS duration_ns, node, span_id, is_inferred,
    start_ns, end_ns, trace_id, event_id
FROM segments;
