-- summary: Communication that nothing hides, beyond what a slow link accounts for.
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
    greatest(sum(p.cost_ns) - coalesce(slow_ns, 0), 0) AS cost_ns,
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
LEFT JOIN (SELECT run, sum(cost_ns) AS slow_ns FROM _finding_bandwidth GROUP BY run) USING (run)
WHERE cause = 'exposed_communication'
GROUP BY run, is_unseen, slow_ns;
