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
    SELECT DISTINCT ON (trace_id, event_id) *, start_ns AS step_at_ns FROM _warm_up_candidates ORDER BY trace_id, event_id, is_named DESC
),

step_spans AS (SELECT * FROM _step_spans),

numbered AS (
    SELECT trace_id, step, max(version) = 0 AS is_all_new, bool_or(is_recurring) AS is_recompiling
    FROM _compile_rounds
    GROUP BY ALL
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
    LEFT JOIN (SELECT *, true AS is_roaming FROM _roaming_preparations) USING (run, name)
    LEFT JOIN numbered USING (trace_id, step)
    LEFT JOIN (SELECT trace_id, flushed_ns FROM _cache_flushes) USING (trace_id)
),

-- What is in most of the later steps is part of the step. So is compiling that twice comes back after
-- steps without it, or four times with new functions, or that makes ever more versions of a function.
judged AS (
    SELECT
        *,
        can_recur AND coalesce(
            2 * count(DISTINCT step) FILTER (step > first_step) OVER alike > steps - 1
            OR count(*) FILTER (is_comeback AND is_all_new IS NOT true) OVER alike >= 2
            OR count(*) FILTER (is_comeback) OVER alike >= 4
            OR (is_named AND is_recompiling)
            OR (is_roaming AND step > first_step)
            -- To fill the allocator's cache again is no warm-up.
            OR (_is_allocator_call(name) AND start_ns >= flushed_ns),
            false
        ) AS recurs
    FROM stepped
    WINDOW alike AS (PARTITION BY trace_id, name)
),

-- What is loaded or allocated beside such work comes back with it.
once AS (
    FROM judged
    QUALIFY NOT recurs AND (step > first_step AND bool_or(recurs AND is_named) OVER (PARTITION BY trace_id, step) AND NOT is_named) IS NOT true
)

SELECT run, rank, trace_id, event_id, name, end_ns - covered_ns AS start_ns, end_ns, step
FROM _with_reach('once', trace_id)
WHERE covered_ns > 0;
