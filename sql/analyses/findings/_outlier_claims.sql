-- summary: Steps far longer than the rest, and how much of each cause's time in them is the excess.
--   A stall in loading or warming up has a cause of its own, and stays with it, as do a slow link's
--   time and the time that a replay blames on ranks.
-- scope: run
-- requires: rows of _judged_steps WHERE is_outlier
-- stored: yes
-- grain: run, capture, step, cause
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: cause VARCHAR As in `_step_causes`.
-- column: excess_ns DOUBLE The step's time over the median.
-- column: claimed_ns DOUBLE The part of that in this cause.
-- column: claimed_frac DOUBLE Its share of the cause's time in the step.
WITH links AS (
    SELECT run, capture, step, 'exposed_communication' AS cause, least(sum(lost_ns), sum(exposed_ns)) AS link_ns
    FROM _link_losses
    GROUP BY ALL
),

parts AS MATERIALIZED (
    SELECT *, cause_ns - coalesce(link_ns, 0) AS own_ns
    FROM _step_parts
    INNER JOIN (SELECT * EXCLUDE (work_ns) FROM _judged_steps) USING (run, capture, step)
    LEFT JOIN links USING (run, capture, step, cause)
),

usual AS (
    SELECT
        run, kind AS yardstick, cause, sum(own_ns) / steps AS usual_ns,
        sum(_due_ns(base, update_ns, work_ns)) / steps AS usual_due_ns
    FROM parts
    INNER JOIN (SELECT run, kind, count(*) AS steps FROM _judged_steps WHERE NOT is_outlier GROUP BY ALL) USING (run, kind)
    WHERE NOT is_outlier
    GROUP BY run, kind, cause, steps
),

causes AS (
    SELECT
        *,
        if(excused_ns = 0, 0, _due_ns(base, update_ns, work_ns) - coalesce(usual_due_ns, 0)) AS further_ns,
        -- What such steps usually lose is the missed graph's.
        if(cause = 'graph_misses', 1.25 * quantile_disc(cause_ns, 0.5) OVER (PARTITION BY run, cause), usual_ns) AS expected_ns,
        own_ns - coalesce(expected_ns, 0) - further_ns AS grown_ns
    FROM parts
    LEFT JOIN usual USING (run, yardstick, cause)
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
    run, capture, step, cause, excess_ns,
    extra_ns * least(excess_ns / sum(extra_ns) OVER (PARTITION BY run, capture, step), 1) AS claimed_ns,
    claimed_ns / cause_ns AS claimed_frac
FROM unstalled
WHERE extra_ns > 0
QUALIFY cause NOT IN ('input_starvation', 'warm_up', 'recompilation');
