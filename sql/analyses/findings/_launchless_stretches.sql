-- summary: The long stretches of the chosen steps in which the program's own code runs, and its thread launches nothing.
-- scope: run
-- requires: rows of _host_points WHERE NOT is_waiting AND next_ns - at_ns >= _least_stall_ns()
-- grain: run, trace_id, node
-- param: finding_frac DOUBLE = 0.05 The least share of a step that makes a finding.
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: node BIGINT The point that it leads to.
-- column: capture INTEGER Capture.
-- column: job_step BIGINT The job's number for the step.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: reach_ns BIGINT When the host next blocks, or else a step later. Until then its launches are late.
-- column: pause_name VARCHAR The outermost span that holds most of it, or else the one that follows it.
-- column: span_ns BIGINT That span's length; NULL if it only follows.
-- column: annotation VARCHAR The innermost label around its longest part.
WITH steps AS (SELECT run, median(duration_ns)::BIGINT AS step_ns FROM _chosen_steps GROUP BY run),

threads AS (FROM _host_threads WHERE is_main OR is_autograd),

stretches AS (
    SELECT run, rank, trace_id, thread, next_node AS node, at_ns AS start_ns, next_ns AS end_ns, at_ns AS step_at_ns, step_ns
    FROM _host_points
    INNER JOIN steps USING (run)
    SEMI JOIN threads USING (trace_id, thread)
    WHERE NOT is_waiting AND next_ns - at_ns >= greatest(_least_stall_ns(), coalesce(getvariable('finding_frac'), 0.05) * step_ns)
),

step_spans AS (FROM _tiled_spans),

pauses AS MATERIALIZED (
    SELECT p.*, capture, job_step, least(w.start_ns, p.end_ns + step_ns) AS reach_ns
    FROM _with_step('stretches', 'step_spans') AS p
    INNER JOIN (SELECT trace_id, step, capture, job_step FROM _chosen_spans) USING (trace_id, step)
    ASOF LEFT JOIN (FROM _host_waits SEMI JOIN threads USING (trace_id, thread)) AS w ON p.trace_id = w.trace_id AND p.end_ns <= w.start_ns
),

named AS (
    SELECT
        trace_id, node,
        arg_min(name, (follows, start_ns, -end_ns, name)) AS pause_name,
        max(end_ns - start_ns) FILTER (NOT follows) AS span_ns
    FROM (
        SELECT s.trace_id, s.category, s.name, s.start_ns, s.end_ns, p.node, s.end_ns > p.end_ns AS follows
        FROM (FROM _host_tree SEMI JOIN pauses USING (trace_id, thread) ANTI JOIN _marker_spans USING (trace_id, event_id)) AS s
        ASOF INNER JOIN pauses AS p ON s.trace_id = p.trace_id AND s.thread = p.thread AND s.start_ns >= p.start_ns
        WHERE s.start_ns < p.end_ns AND 2 * if(follows, s.start_ns - p.start_ns, s.end_ns - s.start_ns) > p.end_ns - p.start_ns
    )
    WHERE NOT (category = 'python_function' AND _is_plumbing_frame(name))
    GROUP BY trace_id, node
    -- The time of the runtime, or of one operator, is not the program's to move.
    HAVING NOT (bool_or(_is_api_call(category) AND NOT follows) OR bool_and(_is_api_call(category)))
        AND (span_ns IS NULL OR NOT _is_aten(pause_name))
),

contents AS (
    SELECT
        trace_id, node, coalesce(sum(end_ns - start_ns) FILTER (op_name IS NOT NULL), 0) AS operator_ns,
        arg_max_null(annotation, (end_ns - start_ns, start_ns)) AS annotation
    FROM (FROM _host_pieces SEMI JOIN pauses USING (trace_id, node))
    LEFT JOIN _host_context USING (trace_id, event_id)
    GROUP BY ALL
)

SELECT run, trace_id, node, capture, job_step, start_ns, end_ns, reach_ns, pause_name, span_ns, annotation
FROM pauses
INNER JOIN named USING (trace_id, node)
INNER JOIN contents USING (trace_id, node)
WHERE span_ns IS NOT NULL OR 2 * operator_ns < end_ns - start_ns;
