-- summary: Steps far longer than the rest. Their excess is spread over all steps.
-- scope: run
-- requires: rows of _outlier_claims
-- grain: run, code, title
WITH outliers AS (
    SELECT run, capture, step, excess_ns, sum(claimed_ns) AS claimed_ns FROM _outlier_claims GROUP BY ALL
),

-- A label that is on the path in these steps only, is much of their excess, and is in no other finding.
errands AS (
    SELECT DISTINCT ON (run) run, annotation
    FROM _step_causes
    LEFT JOIN outliers USING (run, capture, step)
    INNER JOIN (SELECT run, sum(excess_ns) AS all_ns FROM outliers GROUP BY run) USING (run)
    ANTI JOIN (SELECT run, label AS annotation FROM _turns SEMI JOIN _blame USING (run, code)) USING (run, annotation)
    WHERE annotation IS NOT NULL
    GROUP BY run, annotation, all_ns
    HAVING bool_and(excess_ns IS NOT NULL) AND 2 * sum(time_ns) >= all_ns
    ORDER BY run, sum(time_ns) DESC, annotation
),

carriers AS (
    SELECT run, cause
    FROM _outlier_claims
    GROUP BY run, cause
    QUALIFY 3 * sum(claimed_ns) >= 2 * sum(sum(claimed_ns)) OVER (PARTITION BY run)
),

holders AS (
    SELECT run, capture, step, rank
    FROM _step_causes
    SEMI JOIN outliers USING (run, capture, step)
    GROUP BY run, capture, step, rank
    QUALIFY row_number() OVER (PARTITION BY run, capture, step ORDER BY sum(time_ns) DESC, rank) = 1
)

SELECT
    run,
    'outlier_steps' AS code,
    format(
        '{} of {} steps took far longer than the rest, most of all step {}', count(*), any_value(steps),
        arg_max(step, excess_ns)
    ) AS title,
    sum(claimed_ns) / any_value(steps) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    'That one took ' || _duration(max(excess_ns)) || ' longer'
    || if(run IN (SELECT run FROM _blame WHERE code <> 'stage_imbalance'), ' than the causes across ranks explain', '')
    || '. ' || coalesce(
        'These steps spend it mostly in ' || _span_text(any_value(annotation)) || '.',
        CASE any_value(cause)
            WHEN 'exposed_communication'
                THEN 'These steps spend it mostly in communication. Unless they reduce the gradients that the '
                || 'others accumulate, look at the network, and at any rank that has no trace.'
            WHEN 'gpu_bound' THEN 'These steps spend it mostly in GPU kernels: look for an unusual batch, evaluation or throttling.'
        END,
        'Look for garbage collection, checkpoints, evaluation, recompilation or an unusual batch.'
    ) AS advice,
    _evidence(
        'critical_path', run, 'AND step = ' || arg_max(step, excess_ns) || ' ORDER BY duration_ns DESC'
    ) AS evidence_sql
FROM outliers
INNER JOIN holders USING (run, capture, step)
INNER JOIN _chosen_steps USING (run, capture, step)
LEFT JOIN errands USING (run)
LEFT JOIN carriers USING (run)
GROUP BY run;
