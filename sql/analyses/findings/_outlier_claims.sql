-- summary: Steps far longer than the rest, and how much of each cause's time in them is the excess.
--   A stall in loading or warming up has a cause of its own, and stays with it, as does the
--   time that a replay blames on ranks.
-- scope: run
-- requires: rows of _chosen_steps WHERE steps >= 3
-- stored: yes
-- grain: run, capture, step, cause
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: cause VARCHAR As in `_step_causes`.
-- column: kind VARCHAR The `duty` of the steps that it is held against.
-- column: excess_ns DOUBLE The step's time over the median.
-- column: claimed_ns DOUBLE The part of that in this cause.
-- column: claimed_frac DOUBLE Its share of the cause's time in the step.
WITH kinds AS MATERIALIZED (
    SELECT
        c.*, duty,
        -- Steps with the optimizer do more, so they are held against each other. Any other is held against the most.
        if(duty = 'update' AND count(*) OVER (PARTITION BY run, duty) > 1, duty, mode(duty ORDER BY duty) OVER (PARTITION BY run)) AS kind
    FROM _chosen_steps AS c
    INNER JOIN (SELECT run, capture, step, duty FROM _job_steps) USING (run, capture, step)
),

-- The only step with an optimizer may take longer by that, and by reducing the gradients. A closure is no part of it.
parts AS MATERIALIZED (
    SELECT
        run, capture, step, cause, time_ns,
        coalesce(duty = 'update' AND kind NOT IN (duty, 'routine') AND (
            bound_by = 'communication' OR (_is_optimizer_label(annotation) AND run NOT IN (SELECT run FROM _step_duties WHERE may_have_closure))
        ), false) AS is_due
    FROM _step_causes
    INNER JOIN kinds USING (run, capture, step)
),

unblamed AS (
    SELECT c.* REPLACE (duration_ns - coalesce(gain_ns, 0) - coalesce(due_ns, 0) AS duration_ns), coalesce(stall_ns, 0) AS stall_ns
    FROM kinds AS c
    LEFT JOIN (SELECT run, capture, step, sum(time_ns) AS due_ns FROM parts WHERE is_due GROUP BY ALL) USING (run, capture, step)
    LEFT JOIN (
        SELECT run, capture, step, sum(g.gain_ns) AS gain_ns, sum(g.gain_ns) FILTER (code = 'host_stalls') AS stall_ns
        FROM _step_gains AS g
        INNER JOIN _blame USING (run, scenario)
        WHERE code <> 'stage_imbalance'
        GROUP BY ALL
    ) USING (run, capture, step)
),

judged AS (
    SELECT
        run, capture, step, stall_ns, kind,
        -- A checkpoint follows the optimizer, and so can be in most of a few such steps.
        bool_and(duty = 'update') OVER whole AND count(*) OVER whole < least(steps, 5) AS is_few,
        if(is_few, min(duration_ns) OVER whole, median(duration_ns) OVER whole) AS typical_ns,
        duration_ns - typical_ns AS excess_ns,
        excess_ns > if(is_few, typical_ns / 2, greatest(typical_ns / 4, 5 * mad(duration_ns::DOUBLE) OVER whole))
        -- A step that serves more tokens is expected to be longer, a prompt by up to their square. So may one of unknown size be.
        AND coalesce(
            tokens <= 1.25 * median(tokens) OVER whole
            OR duration_ns > 2 * typical_ns * pow(tokens / median(tokens) OVER whole, if(phase = 'decode', 1, 2)),
            phase IS NULL
        ) AS is_outlier
    FROM unblamed
    WHERE steps >= 3
    WINDOW whole AS (PARTITION BY run, kind)
),

causes AS (
    SELECT
        run, capture, step, cause, kind, excess_ns, is_outlier, stall_ns,
        sum(time_ns) AS cause_ns,
        sum(cause_ns) FILTER (NOT is_outlier) OVER (PARTITION BY run, kind, cause) / usual_steps AS usual_ns,
        greatest(sum(if(is_due, 0, time_ns)) - coalesce(usual_ns, 0), 0) AS grown_ns
    FROM parts
    INNER JOIN (
        SELECT *, count(*) FILTER (NOT is_outlier) OVER (PARTITION BY run, kind) AS usual_steps FROM judged
    ) USING (run, capture, step)
    GROUP BY run, capture, step, cause, excess_ns, is_outlier, usual_steps, stall_ns, kind
),

-- A stall is host time, so what remains beside it is in the other causes.
unstalled AS (
    SELECT
        *,
        cause IN ('host_bound', 'blocking_sync', 'input_starvation') AS may_stall,
        grown_ns * if(
            may_stall AND stall_ns > 0,
            greatest(1 - stall_ns / sum(grown_ns) OVER (PARTITION BY run, capture, step, may_stall), 0),
            1
        ) AS extra_ns
    FROM causes
    WHERE is_outlier AND grown_ns > 0
)

SELECT
    run, capture, step, cause, kind, excess_ns,
    extra_ns * least(excess_ns / sum(extra_ns) OVER (PARTITION BY run, capture, step), 1) AS claimed_ns,
    claimed_ns / cause_ns AS claimed_frac
FROM unstalled
WHERE extra_ns > 0
QUALIFY cause NOT IN ('input_starvation', 'warm_up', 'recompilation');
