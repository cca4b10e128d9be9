-- summary: The steps of each trace on the host, from the best markers that it has.
-- scope: rank
-- requires: trace
-- stored: yes
-- grain: run, trace_id, step
-- param: step_annotation VARCHAR For this query only, the spans named like this glob are the steps.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
-- column: event_id BIGINT The row in `events`.
-- column: name VARCHAR Name as recorded.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: source VARCHAR As in `steps`.
-- column: is_chosen_marker BOOLEAN Whether the user's glob chose it.
WITH spans AS NOT MATERIALIZED (
    SELECT run, rank, trace_id, event_id, category, name, start_ns, end_ns
    FROM events
    WHERE phase = 'X' AND end_ns IS NOT NULL
    UNION ALL
    SELECT run, rank, trace_id, event_id, category, name, start_ns, end_ns FROM _xla_markers
),

names AS MATERIALIZED (
    SELECT *, _is_on_host(category) AS is_on_host FROM _span_names ANTI JOIN _graph_traces USING (trace_id)
),

-- A profiler that is seldom stepped puts many of the engine's steps into one of its own.
outnumbered AS (
    SELECT trace_id
    FROM names
    WHERE is_on_host
    GROUP BY trace_id
    HAVING sum(spans) FILTER (_is_serving_step(name)) > 2 * sum(spans) FILTER (_is_profiler_step(name))
),

marker_names AS (
    SELECT
        run,
        name,
        CASE
            WHEN getvariable('step_annotation') IS NOT NULL
                THEN if(_is_named_like(name, getvariable('step_annotation')), 1, NULL)
            WHEN _is_named_like(name, step_annotation) THEN 1
            ELSE usual_preference
        END AS preference
    FROM (
        SELECT run, name, min(_marker_preference(category, name)) AS usual_preference
        FROM names
        WHERE is_on_host
        GROUP BY ALL
    )
    INNER JOIN run_settings USING (run)
    WHERE preference IS NOT NULL
),

markers AS (
    SELECT
        *,
        _stated_step(name) AS stated_step
    FROM spans
    INNER JOIN marker_names USING (run, name)
    ANTI JOIN _graph_traces USING (trace_id)
    WHERE
        if(preference > 0, _is_on_host(category), false) -- So written, it runs after the join.
        AND (preference <> 2 OR trace_id NOT IN (FROM outnumbered))
    QUALIFY preference = min(preference) OVER (PARTITION BY trace_id)
),

-- Engines nest one marker inside another; the outer one is the step.
outermost AS (FROM _outermost('markers', event_id)),

numbered AS (
    SELECT
        *,
        count(DISTINCT stated_step) OVER trace = count(*) OVER trace AS is_stated,
        if(is_stated, stated_step, row_number() OVER (trace ORDER BY start_ns) - 1) AS step
    FROM outermost
    WINDOW trace AS (PARTITION BY trace_id)
)

SELECT
    run, rank, trace_id, step, event_id, name, start_ns, end_ns,
    if(is_stated, 'profiler_step', 'annotation') AS source,
    preference = 1 AS is_chosen_marker
FROM numbered
UNION ALL
SELECT run, rank, trace_id, 0, NULL, NULL, min(start_ns), max(end_ns), 'whole_trace', false
FROM names
WHERE
    getvariable('step_annotation') IS NULL AND trace_id NOT IN (SELECT trace_id FROM markers)
    AND (is_on_host OR _is_gpu_work(category))
GROUP BY run, rank, trace_id
ORDER BY run, rank, start_ns;
