-- summary: Steps far longer than the rest. Their excess is spread over all steps.
-- scope: run
-- requires: rows of _chosen_steps WHERE steps >= 3
-- grain: run, code, title
WITH judged AS (
    SELECT
        *,
        duration_ns - median(duration_ns) OVER whole AS excess_ns,
        excess_ns > greatest(median(duration_ns) OVER whole / 4, 5 * mad(duration_ns::DOUBLE) OVER whole)
            AS is_outlier
    FROM _chosen_steps
    WHERE steps >= 3
    WINDOW whole AS (PARTITION BY run)
),

holders AS (
    SELECT run, rank
    FROM _path_segments
    SEMI JOIN (FROM judged WHERE is_outlier) USING (run, capture, step)
    GROUP BY run, capture, step, rank
    QUALIFY row_number() OVER (PARTITION BY run, capture, step ORDER BY sum(duration_ns) DESC, rank) = 1
)

SELECT
    run,
    'outlier_steps' AS code,
    format(
        '{} of {} steps took far longer than the rest; step {} by {}', count(*), any_value(steps),
        arg_max(step, excess_ns), _duration_text(max(excess_ns))
    ) AS title,
    sum(excess_ns) / any_value(steps) AS cost_ns,
    (SELECT _sorted_set(list(rank)) FROM holders WHERE holders.run = judged.run) AS ranks,
    'Look for garbage collection, checkpoints, evaluation, recompilation or an unusual batch.' AS advice,
    _evidence(
        'critical_path', run, 'AND step = ' || arg_max(step, excess_ns) || ' ORDER BY duration_ns DESC'
    ) AS evidence_sql
FROM judged
WHERE is_outlier
GROUP BY run;
