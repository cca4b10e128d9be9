-- summary: Stretches of the host's time that a job spends once: starting libraries, loading,
--   compiling and tuning kernels, and capturing graphs. They do not overlap.
-- scope: rank
-- requires: rows of _warm_up_candidates
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: name VARCHAR What the time went to.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: step BIGINT Step number; NULL outside every step.
WITH found AS (
    SELECT DISTINCT ON (trace_id, event_id) *, start_ns AS step_at_ns FROM _warm_up_candidates
),

step_spans AS (SELECT * FROM _step_spans),

numbered AS (
    SELECT trace_id, step, max(version) = 0 AS is_all_new, bool_or(is_recurring) AS is_recompiling
    FROM _compile_rounds
    GROUP BY ALL
),

releases AS (SELECT trace_id, start_ns, start_ns AS step_at_ns FROM _host_tree WHERE _releases_memory(name)),

prepared AS (FROM found WHERE NOT _is_runtime_call(name)),

-- Compiling, tuning and capturing free memory too, and a library that starts makes two or three such calls.
-- Releases that are more, or come back, empty the allocator's cache, and filling that again is no warm-up.
flushes AS (
    SELECT trace_id, min(start_ns) AS flushed_ns
    FROM _with_step('releases', 'step_spans')
    ANTI JOIN _with_step('prepared', 'step_spans') USING (trace_id, step)
    INNER JOIN (SELECT trace_id, min(step) AS first_step FROM step_spans GROUP BY ALL) USING (trace_id)
    WHERE step > first_step
    GROUP BY trace_id
    HAVING count(*) >= 4 OR count(DISTINCT step) > 1
),

stepped AS (
    SELECT
        *,
        step > 1 + coalesce(lag(step) OVER (PARTITION BY trace_id, name ORDER BY step), first_step)
        AND is_named AS is_comeback
    FROM _with_step('found', 'step_spans')
    INNER JOIN (
        SELECT trace_id, min(step) AS first_step, count(*) AS steps FROM step_spans GROUP BY ALL
    ) USING (trace_id)
    LEFT JOIN (SELECT trace_id, event_id, true AS is_named FROM _preparations) USING (trace_id, event_id)
    LEFT JOIN numbered USING (trace_id, step)
    LEFT JOIN flushes USING (trace_id)
),

-- What is in most of the later steps is part of the step. So is compiling that twice comes back after
-- steps without it, or four times with new functions, or that makes ever more versions of a function.
once AS (
    SELECT *
    FROM stepped
    WINDOW alike AS (PARTITION BY trace_id, name)
    QUALIFY NOT can_recur OR (
        2 * count(DISTINCT step) FILTER (step > first_step) OVER alike <= steps - 1
        AND count(*) FILTER (is_comeback AND is_all_new IS NOT true) OVER alike < 2
        AND count(*) FILTER (is_comeback) OVER alike < 4
        AND (is_named AND is_recompiling) IS NOT true
        AND (_is_allocator_call(name) AND start_ns >= flushed_ns) IS NOT true
    )
)

SELECT run, rank, trace_id, event_id, name, end_ns - covered_ns AS start_ns, end_ns, step
FROM _with_reach('once', trace_id)
WHERE covered_ns > 0;
