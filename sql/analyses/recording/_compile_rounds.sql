-- summary: The steps in which torch.compile compiled each function, where the trace numbers its versions.
-- scope: rank
-- requires: rows of _span_names WHERE _is_compile_record(name)
-- stored: yes
-- grain: run, trace_id, step, function
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
-- column: function INTEGER torch.compile's number for it.
-- column: version INTEGER The last that this step made, from 0.
-- column: is_recurring BOOLEAN Whether the function is compiled again and again, to the end of the recording.
-- column: is_given_up BOOLEAN Whether it has as many versions as are allowed by default, and most later steps
--   run none of them.
WITH names AS (
    FROM _span_names WHERE (_is_compile_record(name) OR _is_compiled_region(name)) AND _compiled_version(name) IS NOT NULL
),

marks AS (
    SELECT
        run, rank, trace_id, _is_compile_record(name) AS is_compile, _compiled_function(name) AS function,
        _compiled_version(name) AS version, start_ns AS step_at_ns
    FROM events
    SEMI JOIN names USING (category, name)
    WHERE NOT _is_on_device(category)
),

step_spans AS (SELECT * FROM _step_spans),

-- Versions go on from one capture to the next.
places AS (
    SELECT
        trace_id, step, source = 'whole_trace' AS is_unmarked,
        row_number() OVER (PARTITION BY run, rank ORDER BY start_ns, trace_id) AS place,
        count(*) OVER (PARTITION BY run, rank) AS places
    FROM step_spans
),

stepped AS MATERIALIZED (FROM _with_step('marks', 'step_spans') INNER JOIN places USING (trace_id, step)),

rounds AS (
    SELECT
        run, rank, trace_id, step, function, is_unmarked, place, places,
        min(version) AS first_version, max(version) AS last_version, count(*) AS compiles,
        place - lag(place) OVER (PARTITION BY run, rank, function ORDER BY place) AS gap
    FROM stepped
    WHERE is_compile
    GROUP BY run, rank, trace_id, step, function, is_unmarked, place, places
),

-- One step may make a version for each layer, the next ones for dynamic shapes: three rounds are warm-up.
functions AS (
    SELECT
        run, rank, function, max(place) AS last_place, any_value(places) - last_place AS steps_after,
        max(last_version) + 1 AS versions,
        sum(if(is_unmarked AND first_version > 0, compiles, 1)) AS seen,
        seen >= 2 AND seen + least(min(first_version), 2) > 3 AND steps_after <= 2 * coalesce(max(gap), 1) AS is_recurring
    FROM rounds
    GROUP BY run, rank, function
),

later_runs AS (
    SELECT run, rank, function, count(DISTINCT place) AS steps_run
    FROM stepped
    INNER JOIN functions USING (run, rank, function)
    WHERE place > last_place
    GROUP BY ALL
)

SELECT
    run, rank, trace_id, step, function, last_version AS version, is_recurring,
    versions >= 8 AND steps_after >= 2 AND 2 * coalesce(steps_run, 0) < steps_after
    -- A function with nothing to compile has no region at any time.
    AND (run, rank, function) IN (SELECT run, rank, function FROM stepped WHERE NOT is_compile) AS is_given_up
FROM rounds
INNER JOIN functions USING (run, rank, function)
LEFT JOIN later_runs USING (run, rank, function);
