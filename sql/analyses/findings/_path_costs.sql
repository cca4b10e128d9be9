-- summary: The ledger of a typical step: each part of the path belongs to one finding. Outliers,
--   stragglers and pipeline bubbles take their share first, and a cause too small to be a finding
--   joins the general one.
-- scope: run
-- stored: yes
-- grain: run, rank, bound_by, annotation, op_name, name, family, cause, source
-- param: finding_frac DOUBLE = 0.05 The least share of a step that makes a finding.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: bound_by VARCHAR As in `critical_path`.
-- column: annotation VARCHAR The innermost user label's name.
-- column: op_name VARCHAR The innermost operator's name.
-- column: name VARCHAR Name as recorded.
-- column: family VARCHAR For GPU work, its family.
-- column: cause VARCHAR The code of the finding that it belongs to.
-- column: source VARCHAR For host time, the span that is the cause.
-- column: step_ns DOUBLE The mean step.
-- column: has_gpu BOOLEAN Whether the steps have GPU work, with no records lost.
-- column: time_ns DOUBLE Its time in a step that is left to the cause.
-- column: cost_ns DOUBLE What the cause's fix would save of that.
-- column: straggler_ns DOUBLE What a straggler took of it.
WITH steps AS (
    SELECT
        run, count(*) AS steps, avg(c.duration_ns) AS step_ns,
        run IN (SELECT run FROM _gpu_work) AND NOT bool_or(is_lost) AS has_gpu
    FROM _chosen_steps AS c
    INNER JOIN _job_steps USING (run, capture, step)
    GROUP BY run
),

usual AS (
    SELECT
        run, rank, bound_by, annotation, op_name, name, family, cause, source, step_ns, has_gpu,
        sum(time_ns * (1 - coalesce(claimed_frac, 0)) / steps) AS usual_ns,
        sum(gain_ns) / sum(time_ns) AS gain_frac
    FROM _step_causes
    INNER JOIN steps USING (run)
    LEFT JOIN _outlier_claims USING (run, capture, step, cause)
    GROUP BY ALL
),

-- A straggler's excess comes out of the work that it is slow in, and then out of its other work.
-- Only its lead over the next slowest is its cost: no one fix gains the rest.
blamed AS (
    SELECT
        u.*, s.lead_ns,
        max(s.excess_ns) OVER whole AS excess_ns,
        coalesce(CASE s.cause_kind
            WHEN 'kernels' THEN u.family IS NOT NULL
            WHEN 'untraced' THEN u.bound_by = 'untraced'
            ELSE u.family IS NULL AND s.cause IN (u.annotation, u.op_name, u.name)
        END, false) AS is_slow,
        sum(usual_ns) FILTER (is_slow) OVER whole AS slow_ns,
        sum(usual_ns) FILTER (NOT is_slow AND lead_ns IS NOT NULL) OVER whole AS other_ns
    FROM usual AS u
    LEFT JOIN (FROM _leading_stragglers WHERE is_leading) AS s USING (run, rank)
    WINDOW whole AS (PARTITION BY run)
),

shared AS (
    SELECT
        b.*,
        usual_ns * least(coalesce(CASE
            WHEN is_slow THEN excess_ns / nullif(slow_ns, 0)
            WHEN lead_ns IS NOT NULL THEN greatest(excess_ns - coalesce(slow_ns, 0), 0) / nullif(other_ns, 0)
        END, 0), 1) AS taken_ns,
        coalesce(taken_ns * least(lead_ns / nullif(sum(taken_ns) OVER (PARTITION BY run), 0), 1), 0)
            AS straggler_ns,
        (usual_ns - taken_ns) * greatest(1 - coalesce(
            bubbles.cost_ns / nullif(sum(usual_ns - taken_ns) OVER (PARTITION BY run), 0), 0
        ), 0) AS left_ns
    FROM blamed AS b
    LEFT JOIN _finding_bubbles AS bubbles USING (run)
),

settled AS (
    SELECT
        *,
        sum(left_ns * gain_frac) OVER (PARTITION BY run, cause, if(cause = 'inefficient_kernel', op_name, ''))
        < if(cause = 'launch_bound', 1.6, 1) * coalesce(getvariable('finding_frac'), 0.05) * step_ns
        AND cause NOT IN ('warm_up', 'exposed_communication', 'data_gap') AS is_minor
    FROM shared
)

SELECT
    run, rank, bound_by, annotation, op_name, name, family,
    CASE WHEN NOT is_minor THEN cause WHEN family IS NULL THEN 'host_bound' ELSE 'gpu_bound' END AS cause,
    source, step_ns, has_gpu,
    sum(left_ns) AS time_ns,
    sum(left_ns * if(is_minor, 1, gain_frac)) AS cost_ns,
    sum(straggler_ns) AS straggler_ns
FROM settled
GROUP BY ALL;
