-- summary: Of the code that launches nothing for long in the usual step, that which keeps the GPU waiting most. It can
--   do so though it runs beside a queue of work: the launches after it come late, until the host next blocks.
-- scope: run
-- requires: rows of _host_points WHERE NOT is_waiting AND next_ns - at_ns >= _least_stall_ns()
-- grain: run
-- param: finding_frac DOUBLE = 0.05 The least share of a step that makes a finding.
-- column: run VARCHAR Run name.
-- column: pause_name VARCHAR The outermost span that holds most of it, or else the one that follows it.
-- column: is_spanned BOOLEAN Whether that span holds it.
-- column: annotation VARCHAR The innermost label around its longest part.
-- column: pause_ns DOUBLE Its time in a step.
-- column: gain_ns DOUBLE The GPU's idle time that it explains, and no other cause does.
WITH steps AS (SELECT run, any_value(steps) AS steps, median(duration_ns)::BIGINT AS step_ns FROM _chosen_steps GROUP BY run),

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
        FROM (FROM _host_tree SEMI JOIN pauses USING (trace_id, thread) ANTI JOIN _step_spans USING (trace_id, event_id)) AS s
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
),

-- What lies between two moments is the running total at one less that at the other.
running AS (
    SELECT
        *,
        coalesce(sum(time_ns) FILTER (cause = 'host_bound') OVER so_far, 0) AS idle_ns,
        coalesce(sum(time_ns) FILTER (cause NOT IN ('host_bound', 'launch_bound')) OVER so_far, 0) AS claimed_ns,
        coalesce(sum(launch) OVER so_far, 0) AS launches
    FROM (
        SELECT trace_id, start_ns AS at_ns, cause, time_ns FROM _host_causes SEMI JOIN pauses USING (trace_id)
        UNION ALL BY NAME
        SELECT DISTINCT trace_id, launch_start_ns AS at_ns, 1 AS launch
        FROM _gpu_work
        SEMI JOIN pauses USING (trace_id)
        WHERE kind = 'compute' AND launch_id IS NOT NULL
        UNION ALL BY NAME
        SELECT trace_id, node, unnest([start_ns, end_ns, reach_ns]) AS at_ns, unnest([1, 2, 3]) AS moment FROM pauses
    )
    WINDOW so_far AS (PARTITION BY trace_id ORDER BY at_ns, moment NULLS LAST ROWS UNBOUNDED PRECEDING)
    QUALIFY moment IS NOT NULL
),

priced AS (
    SELECT
        trace_id, node, max(idle_ns) - min(idle_ns) AS idle_ns,
        max(claimed_ns) FILTER (moment = 2) - min(claimed_ns) AS claimed_ns,
        max(launches) FILTER (moment = 2) - min(launches) AS launches
    FROM running
    GROUP BY ALL
),

by_rank AS (
    SELECT
        run, capture, job_step, pause_name, span_ns IS NOT NULL AS is_spanned, min(annotation) AS annotation,
        sum(coalesce(span_ns, end_ns - start_ns)) AS pause_ns,
        least(pause_ns - sum(claimed_ns), max(idle_ns)) AS gain_ns
    FROM pauses
    INNER JOIN named USING (trace_id, node)
    INNER JOIN priced USING (trace_id, node)
    INNER JOIN contents USING (trace_id, node)
    -- A thread may only be waiting for others that launch, as in DataParallel.
    WHERE launches <= 2 AND (span_ns IS NOT NULL OR 2 * operator_ns < end_ns - start_ns)
    GROUP BY run, trace_id, capture, job_step, pause_name, is_spanned
    -- Many are the Python between operators.
    HAVING is_spanned OR count(*) = 1
),

by_step AS (
    SELECT
        run, pause_name, is_spanned, min(annotation) AS annotation, max(r.pause_ns) AS pause_ns,
        least(max(r.pause_ns), sum(gain_ns)) AS gain_ns
    FROM by_rank AS r
    GROUP BY run, capture, job_step, pause_name, is_spanned
)

SELECT
    run, pause_name, is_spanned, min(annotation) AS annotation, median(s.pause_ns) AS pause_ns,
    least(median(s.gain_ns), median(s.pause_ns) - coalesce(blamed_ns, 0)) AS gain_ns
FROM by_step AS s
INNER JOIN steps USING (run)
LEFT JOIN (SELECT run, sum(cost_ns) AS blamed_ns FROM _blame GROUP BY run) USING (run)
GROUP BY run, pause_name, is_spanned, steps, blamed_ns
HAVING 2 * count(*) > steps
QUALIFY row_number() OVER (PARTITION BY run ORDER BY median(s.gain_ns) DESC, pause_name, is_spanned) = 1;
