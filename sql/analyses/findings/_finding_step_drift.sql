-- summary: Steps that grow longer, steadily or at one point. Their time stays with its causes, so this is a
--   note. A server's steps grow with their contexts.
-- scope: run
-- requires: rows of _chosen_steps WHERE steps >= 3 AND phase IS NULL
-- grain: run, code, title
WITH sound AS (
    SELECT run, capture, step, end_ns - start_ns AS duration_ns, steps IS NOT NULL AS is_chosen
    FROM _job_steps
    LEFT JOIN (SELECT run, capture, step, steps FROM _chosen_steps) USING (run, capture, step)
    -- To trim to whole cycles may drop the quick half.
    WHERE phase IS NULL AND (is_chosen OR (left_out = 'part_of_cycle' AND NOT _are_steps_asked()))
),

ordered AS MATERIALIZED (
    SELECT
        *,
        row_number() OVER in_order AS place,
        ntile(3) OVER in_order AS third,
        place BETWEEN 3 AND steps - 1 AND capture = lag(capture) OVER in_order
        AND min(duration_ns) OVER (in_order ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
        >= 1.25 * max(duration_ns) OVER (in_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS is_jump
    FROM (SELECT *, count(*) OVER (PARTITION BY run) AS steps FROM sound QUALIFY steps >= 5)
    WINDOW in_order AS (PARTITION BY run ORDER BY capture, step)
),

courses AS (
    SELECT
        run,
        -- One jump halfway gives a correlation of at most 0.87.
        count(*) >= 8 AND corr(place, duration_ns) >= 0.9 AS is_steady,
        min(place) FILTER (is_jump) AS jump
    FROM ordered
    GROUP BY run
    -- Other findings tell of these jumps.
    HAVING is_steady OR (jump IS NOT NULL AND run NOT IN (
        SELECT run FROM _outlier_claims
        UNION ALL
        SELECT run FROM _slow_spells SEMI JOIN _blame USING (run, code) WHERE NOT has_passed
        UNION ALL
        SELECT run FROM _job_steps SEMI JOIN ordered USING (run, capture, step) GROUP BY run HAVING count(*) FILTER (duty = 'forward') > 1
    ))
),

sides AS MATERIALIZED (
    SELECT *, if(is_steady, third = 3, place >= jump) AS is_late
    FROM ordered
    INNER JOIN courses USING (run)
    WHERE third <> 2 OR NOT is_steady
),

drifts AS (
    SELECT
        run, is_steady,
        min(step) FILTER (place = jump) AS late_step,
        count(*) FILTER (is_chosen AND NOT is_late) AS early_steps,
        count(*) FILTER (is_chosen AND is_late) AS late_steps,
        median(duration_ns) FILTER (NOT is_late) AS early_ns,
        median(duration_ns) FILTER (is_late) AS late_ns
    FROM sides
    GROUP BY run, is_steady
    HAVING late_ns >= 1.25 * early_ns
),

growing AS (
    SELECT DISTINCT ON (run)
        run, if(bound_by = 'gpu_compute' AND NOT drifts.is_steady, 'GPU kernels', coalesce(annotation, op_name)) AS label,
        sum(time_ns * if(is_late, 1 / late_steps, -1 / early_steps)) AS growth_ns
    FROM _step_causes
    INNER JOIN sides USING (run, capture, step)
    INNER JOIN drifts USING (run)
    WHERE label IS NOT NULL AND least(early_steps, late_steps) > 0
    GROUP BY run, label, early_ns, late_ns
    HAVING 2 * growth_ns >= late_ns - early_ns
    ORDER BY run, growth_ns DESC, label
)

SELECT
    run, 'step_drift' AS code, 'note' AS severity,
    'Steps grow longer, from ' || _duration(early_ns) || if(
        is_steady, ' in the first third to ' || _duration(late_ns) || ' in the last',
        ' to ' || _duration(late_ns) || ' from step ' || late_step || ' on'
    ) || coalesce(', mostly in ' || _span_text(label), '') AS title,
    CASE
        WHEN is_steady
            THEN 'Look for something that piles up, such as a list, a cache or a graph that is kept, and for inputs that are sorted by length.'
        WHEN label = 'GPU kernels' THEN 'Unless the input changed then, look for throttling, and for another process on the GPU.'
        ELSE 'Costs are means over both parts. Choose one' || _with_steps_text()
    END AS advice,
    _evidence('job_steps', run, '') AS evidence_sql
FROM drifts
LEFT JOIN growing USING (run);
