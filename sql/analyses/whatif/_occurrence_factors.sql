-- summary: The factors that give each occurrence of a label its usual share of the label's time in a
--   step: the one that it has over all peers and steps. A long micro-batch then is like the others.
-- scope: run
-- requires: rows of _step_work
-- stored: bulky
-- grain: run, trace_id, step, label_id, nth
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL outside every step.
-- column: label_id BIGINT As in `_work`.
-- column: nth BIGINT As in `_work`.
-- column: work_ns BIGINT Time that it takes by itself, without waiting.
-- column: factor DOUBLE The factor.
WITH occurrences AS MATERIALIZED (
    SELECT run, role, is_chosen, trace_id, step, label_id, nth, sum(w.work_ns)::BIGINT AS work_ns
    FROM _work AS w
    INNER JOIN _work_targets USING (run, trace_id, step, label_id)
    WHERE w.part IN ('kernels', 'host') AND NOT _awaits_workers(w.label)
    GROUP BY ALL
),

means AS (
    SELECT
        run, role, label_id, nth,
        avg(work_ns) AS mean_ns,
        coalesce(sqrt(avg(var_samp(ln(work_ns)) / count(*)) OVER (PARTITION BY run, role, label_id)), 0) AS error
    FROM occurrences
    WHERE is_chosen
    GROUP BY run, role, label_id, nth
),

-- Over few steps, the first micro-batch is longer than the second by chance. Occurrences that
-- cannot be told apart are taken as one kind.
usual AS (
    SELECT
        run, role, label_id, nth,
        avg(mean_ns) OVER (
            PARTITION BY run, role, label_id ORDER BY ln(mean_ns)
            RANGE BETWEEN 4 * error PRECEDING AND 4 * error FOLLOWING
        ) AS usual_ns
    FROM means
)

SELECT
    run, trace_id, step, label_id, nth, work_ns,
    coalesce(usual_ns, work_ns) / work_ns * sum(work_ns) OVER whole / sum(coalesce(usual_ns, work_ns)) OVER whole
        AS factor
FROM occurrences
LEFT JOIN usual USING (run, role, label_id, nth)
WINDOW whole AS (PARTITION BY trace_id, step, label_id);
