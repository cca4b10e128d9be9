-- summary: A slow GPU whose cost no replay can give, since its peers slow down while they wait for it.
-- scope: run
-- requires: rows of _crowded_gpus
-- grain: run, code, title
SELECT
    run, 'straggler' AS code, 'note' AS severity,
    'With no communication beside them, kernels take ' || _percent_text(max(slowness) - 1) || ' longer on '
    || _ranks_text(_sorted_set(list(rank))) || ' than on peers, which may cost ' || _duration(max(excess_ns)) || ' a step if the GPU is slow' AS title,
    _sorted_set(list(rank)) AS ranks,
    'Sums and replays hide much of that: the peers'' kernels are slowed by the collectives that wait beside them. '
    || 'Unless those kernels have larger inputs there, check the GPU for throttling, other processes and errors.' AS advice,
    _evidence('kernel_stats', run, 'ORDER BY name, rank') AS evidence_sql
FROM _crowded_gpus
GROUP BY run;
