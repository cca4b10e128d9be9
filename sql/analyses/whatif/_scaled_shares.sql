-- summary: How much work each `--scale` rule reaches on the rank where that is most, over the steps' time.
-- scope: run
-- grain: run, rule
-- param: scale_factors DOUBLE[] The factor for each glob.
WITH work AS (
    SELECT trace_id, event_id, work_ns FROM _scaled_pieces
    UNION ALL
    SELECT trace_id, event_id, end_ns - start_ns FROM _activities
),

reached AS (
    SELECT run, rank, rule, coalesce(sum(work_ns), 0) AS work_ns
    FROM (SELECT *, unnest(rules) AS rule FROM _scale_rules)
    LEFT JOIN work USING (trace_id, event_id)
    GROUP BY run, rank, rule
)

SELECT
    run, rule, max(work_ns) / any_value(all_ns) AS work_frac,
    (getvariable('scale_factors')::DOUBLE[])[rule] AS factor
FROM reached
INNER JOIN (SELECT run, nullif(sum(end_ns - start_ns), 0) AS all_ns FROM _job_steps GROUP BY run) USING (run)
GROUP BY run, rule;
