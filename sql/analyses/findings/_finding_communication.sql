-- summary: Communication that nothing hides.
-- scope: run
-- requires: rows of _comm_events
-- grain: run, code, title
WITH coverage AS (SELECT run, min(matched_frac) < 0.9 AS is_unseen FROM collective_coverage_v1 GROUP BY run)

SELECT
    run,
    'exposed_communication' AS code,
    if(
        is_unseen,
        'The step waits in communication, for an untraced rank or the network',
        'Communication is not hidden behind computation'
    ) AS title,
    sum(p.cost_ns) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    if(
        is_unseen,
        'Trace every rank of the group to tell a straggler from a slow transfer.',
        'Overlap it with computation (asynchronous calls, smaller buckets, prefetching), or send '
        || 'less (lower precision, gradient accumulation). Predict the gain: tracelake whatif --run '
        || run || ' --scale-comm 0.5'
    ) AS advice,
    _evidence('collective_bandwidth', run, '') AS evidence_sql
FROM _path_costs AS p
LEFT JOIN coverage USING (run)
WHERE bound_by = 'communication'
GROUP BY run, is_unseen;
