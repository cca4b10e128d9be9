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
-- column: is_given_up BOOLEAN Whether it has reached the limit on versions, which is eight or more.
WITH names AS (
    FROM _span_names WHERE (_is_compile_record(name) OR _is_compiled_region(name)) AND _compiled_version(name) IS NOT NULL
),

marks AS (
    SELECT
        run, rank, trace_id, _is_compile_record(name) AS is_compile, _compiled_function(name) AS function,
        _compiled_version(name) AS version, start_ns, start_ns AS step_at_ns
    FROM events
    SEMI JOIN names USING (category, name)
    WHERE NOT _is_on_device(category)
),

step_spans AS (SELECT * FROM _step_spans),

-- Versions go on from one capture to the next.
places AS (
    SELECT
        trace_id, step, source = 'whole_trace' AS is_unmarked,
        row_number() OVER (PARTITION BY run, rank ORDER BY start_ns DESC, trace_id) - 1 AS steps_after
    FROM step_spans
),

-- Where no steps are marked, the only clock is how often a function has run.
timed AS MATERIALIZED (
    SELECT
        m.*, is_unmarked,
        if(
            is_unmarked, sum((NOT is_compile)::INTEGER) OVER (own ORDER BY start_ns DESC ROWS UNBOUNDED PRECEDING), steps_after
        ) AS ticks_after,
        max(version) FILTER (NOT is_compile) OVER own AS last_run_version
    FROM _with_step('marks', 'step_spans') AS m
    INNER JOIN places USING (trace_id, step)
    WINDOW own AS (PARTITION BY run, rank, function)
    QUALIFY is_compile
),

-- One step may make a version for each layer, and the next ones for dynamic shapes: three rounds are warm-up.
functions AS (
    SELECT
        run, rank, function,
        if(bool_and(is_unmarked) AND min(version) > 0, count(*), count(DISTINCT (trace_id, step))) AS rounds,
        -- The attempt that is refused has a record, but never runs.
        coalesce(max(version) >= 8 AND max(version) > any_value(last_run_version), false) AS is_given_up,
        coalesce(
            rounds >= 2 AND rounds + least(min(version), 2) > 3 AND NOT is_given_up
            AND min(ticks_after) <= 2 * nullif(max(gap), 0), false
        ) AS is_recurring
    FROM (
        SELECT *, lag(ticks_after) OVER (PARTITION BY run, rank, function ORDER BY start_ns) - ticks_after AS gap
        FROM timed
    )
    GROUP BY run, rank, function
)

SELECT run, rank, trace_id, step, function, max(version) AS version, is_recurring, is_given_up
FROM timed
INNER JOIN functions USING (run, rank, function)
GROUP BY ALL;
