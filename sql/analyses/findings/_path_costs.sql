-- summary: The ledger of a typical step: each part of the path belongs to one finding. Outliers,
--   causes across ranks and pipeline bubbles take their share first, and a cause too small to be a finding
--   joins the general one.
-- scope: run
-- requires: trace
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
-- column: blamed_ns DOUBLE What causes across ranks take of it.
WITH shared AS (
    SELECT
        b.*,
        (usual_ns - taken_ns) * greatest(1 - coalesce(
            bubbles.cost_ns / nullif(sum(usual_ns - taken_ns) OVER (PARTITION BY run), 0), 0
        ), 0) AS left_ns
    FROM _blame_claims AS b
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
    sum(taken_ns) AS blamed_ns
FROM settled
GROUP BY ALL;
