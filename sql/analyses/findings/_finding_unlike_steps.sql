-- summary: Training steps of several kinds, as when gradients accumulate, a GAN's generator is
--   seldom trained, a loss scaler skips updates, or validation has no label.
-- scope: run
-- requires: rows of _job_steps WHERE (duty <> 'update' OR skips_update) AND is_typical
-- grain: run, code, title
-- A label that the other steps have too, as one around the whole step, does not say what is added.
WITH unlabelled AS (
    SELECT run, capture, step, sum(time_ns) AS unlabelled_ns
    FROM (
        FROM _step_causes
        INNER JOIN (SELECT run, capture, step, duty FROM _job_steps) USING (run, capture, step)
        QUALIFY annotation IS NULL OR bool_or(duty <> 'update') OVER (PARTITION BY run, annotation)
    )
    GROUP BY ALL
),

kinds AS (
    SELECT
        run, count(*) AS steps, min(cycle) AS cycle,
        count(*) FILTER (duty = 'update') AS updates,
        _sorted_set(list(step) FILTER (duty = 'forward')) AS forward_steps,
        count(*) FILTER (duty = 'accumulate') AS accumulations,
        count(*) FILTER (duty = 'routine') AS routines,
        count(*) FILTER (skips_update) AS skips,
        skips > 0 AND 2 * skips >= updates AS is_mostly_skipped,
        quantile_disc(duration_ns, 0.5) FILTER (duty = 'update' AND NOT (is_outlier OR skips_update)) AS usual_update_ns,
        coalesce(usual_update_ns, min(duration_ns) FILTER (duty = 'update')) AS update_ns,
        median(duration_ns) FILTER (duty <> 'update') AS other_ns,
        any_value(base) = 'routine' AND usual_update_ns > 1.1 * other_ns AS has_further_optimizer,
        coalesce(routines = 0 AND count(cycle) = count(*) AND updates * min(cycle) = count(*), false) AS is_whole,
        median(more_update_ns) FILTER (duty = 'update') AS added_ns,
        median(coalesce(unlabelled_ns, 0)) FILTER (duty = 'update' AND NOT is_outlier)
        - median(coalesce(unlabelled_ns, 0)) FILTER (duty <> 'update') AS more_unlabelled_ns,
        coalesce(is_whole AND more_unlabelled_ns > greatest(other_ns, 2 * added_ns), false)
        AND run NOT IN (SELECT run FROM _blame) AS has_other_work
    FROM _chosen_steps
    INNER JOIN (SELECT run, capture, step, duty, cycle, skips_update FROM _job_steps) USING (run, capture, step)
    LEFT JOIN (SELECT run, capture, step, base, more_update_ns, is_outlier FROM _judged_steps) USING (run, capture, step)
    LEFT JOIN unlabelled USING (run, capture, step)
    WHERE NOT _are_steps_asked()
    GROUP BY run
)

SELECT
    run, if(((is_whole AND NOT has_other_work) OR has_further_optimizer) AND NOT is_mostly_skipped, 'step_cycle', 'data_gap') AS code,
    'note' AS severity,
    CASE
        WHEN is_mostly_skipped THEN 'A loss scaler skips ' || skips || ' of ' || _counted(updates, 'update') || ', so the optimizer''s cost is understated'
        WHEN is_whole THEN 'Gradients accumulate over ' || cycle || ' steps: one with the optimizer takes '
            || _duration(update_ns) || ', and the others ' || _duration(other_ns)
            || if(has_other_work, ', though the optimizer and communication add only ' || _duration(added_ns), '')
        WHEN has_further_optimizer THEN 'An optimizer runs more often in ' || updates || ' of ' || steps || ' steps, as in a GAN: such a step takes '
            || _duration(update_ns) || ', and the others ' || _duration(other_ns)
        WHEN len(forward_steps) > 1 THEN 'Steps ' || _ranges(forward_steps) || ' have no backward pass, as in validation, and count like the others'
        WHEN updates = 0 THEN 'No typical step runs the optimizer, so its cost and that of reducing gradients are unseen'
        ELSE 'The optimizer runs in ' || updates || ' of ' || steps || ' steps, which may not be its share of a long run'
    END AS title,
    CASE
        WHEN is_mostly_skipped THEN 'Record later steps, once the scale has settled.'
        WHEN has_other_work THEN 'Find what else runs in those steps, such as evaluation or logging, with record_function or with_stack=True.'
        WHEN is_whole THEN 'Costs are means over whole cycles. Choose one kind of step' || _with_steps_text()
        WHEN has_further_optimizer THEN 'Costs are means over both kinds. Choose one' || _with_steps_text()
        WHEN len(forward_steps) > 1 THEN 'Give them the label "validation", or choose steps' || _with_steps_text()
        ELSE 'Record two whole cycles of gradient accumulation, or call profiler.step() only after the optimizer.'
    END AS advice,
    _evidence('job_steps', run, '') AS evidence_sql
FROM kinds
WHERE is_mostly_skipped OR is_whole OR has_further_optimizer OR len(forward_steps) > 1 OR accumulations > updates + routines;
