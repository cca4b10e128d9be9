-- summary: JAX jobs on a CPU whose steps end long before XLA has run what they dispatched: it goes on
--   after the last, or it runs on past a third of them, and a few wait for all of that. Their times say nothing of its work.
-- scope: run
-- requires: rows of _xla_host_work
-- grain: run
-- column: run VARCHAR Run name.
-- column: work_ns BIGINT How long XLA ran, for each step.
WITH step_spans AS MATERIALIZED (FROM _step_spans SEMI JOIN _xla_host_work USING (trace_id)),

xla_work AS (FROM _xla_host_work),

work AS MATERIALIZED (FROM _as_pieces('xla_work')),

xla_waits AS (FROM _xla_host_waits),

waits AS MATERIALIZED (FROM _as_pieces('xla_waits')),

jitted_calls AS (FROM events WHERE category = 'cpu_op' AND _is_jitted_call(name)),

calls AS MATERIALIZED (FROM _as_pieces('jitted_calls')),

-- A small program runs on the caller's own thread.
operations AS (FROM events WHERE category = 'xla_runtime' AND end_ns > start_ns AND json_exists(args, 'hlo_op')),

any_work AS MATERIALIZED (FROM _as_pieces('operations')),

step_ends AS (
    SELECT
        trace_id, end_ns - start_ns AS duration_ns, within_ns AS waited_ns, end_ns AS start_ns, end_ns + 1 AS end_ns,
        -- On busy cores, XLA's thread may wake only after several such steps.
        called_ns > 0 AND worked_ns = 0 AS is_unbegun
    FROM _with_cover('step_spans', 'waits')
    INNER JOIN (SELECT trace_id, step, within_ns AS called_ns FROM _with_cover('step_spans', 'calls')) USING (trace_id, step)
    INNER JOIN (SELECT trace_id, step, within_ns AS worked_ns FROM _with_cover('step_spans', 'any_work')) USING (trace_id, step)
),

steps AS (
    SELECT
        trace_id, count(*) AS steps, median(duration_ns) AS usual_ns,
        -- A step that waits for the program before its own keeps pace with XLA.
        count_if(2 * waited_ns < duration_ns AND (within_ns > 0 OR is_unbegun)) / count(*) AS unfinished_frac
    FROM _with_cover('step_ends', 'work')
    GROUP BY trace_id
),

bounds AS (SELECT trace_id, min(start_ns) AS first_ns, max(end_ns) AS last_ns FROM step_spans GROUP BY trace_id),

-- What is dispatched after the last step is not its work.
later_calls AS (
    SELECT trace_id, min(start_ns) AS until_ns
    FROM events
    INNER JOIN bounds USING (trace_id)
    WHERE category = 'cpu_op' AND start_ns >= last_ns
    GROUP BY trace_id
),

judged AS (
    SELECT
        run,
        sum(greatest(least(end_ns, until_ns) - greatest(start_ns, first_ns), 0)) / steps AS work_ns
    FROM work
    INNER JOIN steps USING (trace_id)
    INNER JOIN bounds USING (trace_id)
    LEFT JOIN later_calls USING (trace_id)
    GROUP BY run, trace_id, steps, usual_ns, unfinished_frac, first_ns, last_ns, until_ns
    HAVING
        4 * (least(max(end_ns), until_ns) - last_ns) > last_ns - first_ns
        OR (unfinished_frac >= 1 / 3 AND work_ns > 1.5 * usual_ns)
)

SELECT run, max(work_ns)::BIGINT AS work_ns FROM judged GROUP BY run;
