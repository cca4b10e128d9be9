-- summary: Each chosen step, held against its like, without the time that a replay blames on ranks. Where most training
--   steps run no optimizer, or fewer, the others are a kind of their own, as far as their further work explains them.
-- scope: run
-- requires: rows of _chosen_steps WHERE steps >= 3
-- stored: yes
-- grain: run, capture, step
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: base VARCHAR The kind without the further optimizer, if the run has one.
-- column: kind VARCHAR The `duty` that it counts as; empty where there is none.
-- column: yardstick VARCHAR The kind that it is held against.
-- column: work_ns DOUBLE As in `_step_parts`.
-- column: more_update_ns DOUBLE Its `update_ns` over that of the base kind.
-- column: stall_ns DOUBLE What a replay gains in it without the hosts' pauses.
-- column: typical_ns DOUBLE The length of that kind.
-- column: excused_ns DOUBLE Its further work, where that is another kind than its own.
-- column: excess_ns DOUBLE Its time over those two.
-- column: is_outlier BOOLEAN Whether that is unusual.
WITH duties AS (
    SELECT
        c.*, duty,
        -- Not the few steps in which a loss scaler skips the optimizer.
        if(
            count(*) FILTER (duty IN ('accumulate', 'routine')) OVER whole >= greatest(count(*) FILTER (duty = 'update') OVER whole - 1, 2),
            mode(duty ORDER BY duty) FILTER (duty IN ('accumulate', 'routine')) OVER whole, NULL
        ) AS base,
        CASE
            WHEN duty IS NULL THEN ''
            WHEN duty = 'forward' THEN if(mode(duty ORDER BY duty) OVER whole = duty, duty, coalesce(base, 'update'))
            WHEN duty = 'accumulate' THEN coalesce(base, 'update')
            ELSE if(base IS NULL, 'update', duty)
        END AS kind
    FROM _chosen_steps AS c
    INNER JOIN (SELECT run, capture, step, if(skips_update, 'accumulate', duty) AS duty FROM _job_steps) USING (run, capture, step)
    WHERE steps >= 3
    WINDOW whole AS (PARTITION BY run)
),

blamed AS (
    SELECT run, capture, step, sum(g.gain_ns) AS gain_ns, sum(g.gain_ns) FILTER (code = 'host_stalls') AS stall_ns
    FROM _step_gains AS g
    INNER JOIN _blame USING (run, scenario)
    WHERE code <> 'stage_imbalance'
    GROUP BY ALL
),

measured AS MATERIALIZED (
    SELECT
        *,
        duration_ns - coalesce(gain_ns, 0) AS own_ns,
        coalesce(kind NOT IN (base, 'forward'), false) AS does_more,
        greatest(update_ns - median(update_ns) FILTER (kind = base) OVER whole, 0) AS more_update_ns,
        greatest(work_ns - median(work_ns) FILTER (kind = base) OVER whole, 0) AS more_work_ns,
        quantile_disc(own_ns, 0.5) FILTER (kind = base) OVER whole AS base_ns,
        NOT does_more
        OR own_ns BETWEEN _shortest_explained_ns(base_ns, more_update_ns) AND _longest_explained_ns(base_ns, more_work_ns) AS is_explained
    FROM duties
    LEFT JOIN blamed USING (run, capture, step)
    LEFT JOIN (SELECT run, capture, step, sum(update_ns) AS update_ns, sum(work_ns) AS work_ns FROM _step_parts GROUP BY ALL) USING (run, capture, step)
    WINDOW whole AS (PARTITION BY run)
),

kinds AS (
    SELECT
        run, kind, count(*) AS members, median(tokens) AS usual_tokens,
        median(own_ns) AS median_ns, mad(own_ns::DOUBLE) AS deviation_ns,
        -- A checkpoint follows the optimizer, and so can be in most of a few such steps.
        if(bool_and(does_more AND base = 'accumulate'), min(own_ns), quantile_disc(own_ns, 0.5)) AS lower_ns
    FROM measured
    WHERE is_explained
    GROUP BY ALL
),

-- A few steps say little of their own scatter, and one of two may be the stall.
yardsticks AS MATERIALIZED (
    SELECT
        run, kind AS yardstick, members, usual_tokens,
        members < 5 AND count(*) OVER whole > 1 AS is_few,
        if(is_few, lower_ns, median_ns) AS typical_ns,
        if(is_few, typical_ns * arg_max(if(members > 2, deviation_ns / nullif(median_ns, 0), 0), (members, kind)) OVER whole, deviation_ns) AS scatter_ns
    FROM kinds
    WINDOW whole AS (PARTITION BY run)
),

placed AS (
    SELECT
        m.*,
        does_more AND (members IS NULL OR (members = 1 AND is_explained)) AS is_alone,
        if(is_alone, base, kind) AS yardstick,
        if(is_alone, _due_ns(base, more_update_ns, if(more_work_ns <= _longest_lone_pass_ns(base_ns), more_work_ns, 0)), 0) AS excused_ns
    FROM measured AS m
    LEFT JOIN yardsticks AS y ON m.run = y.run AND m.kind = y.yardstick
)

SELECT
    run, capture, step, base, kind, yardstick, work_ns, more_update_ns, coalesce(p.stall_ns, 0)::DOUBLE AS stall_ns, typical_ns, excused_ns,
    own_ns - excused_ns - typical_ns AS excess_ns,
    excess_ns > greatest(typical_ns / 4, 5 * scatter_ns) + if(base = 'routine', 1.5 * excused_ns, 0)
    -- A step that serves more tokens is expected to be longer, a prompt by up to their square. So may one of unknown size be.
    AND coalesce(
        tokens <= 1.25 * usual_tokens OR own_ns > 2 * typical_ns * pow(tokens / usual_tokens, if(phase = 'decode', 1, 2)),
        phase IS NULL
    ) AS is_outlier
FROM placed AS p
INNER JOIN yardsticks USING (run, yardstick);
