-- summary: torch.compile at work in step after step, which is no warm-up.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'recompilation'
-- grain: run, code, title
SELECT
    run,
    'recompilation' AS code,
    'torch.compile compiles again and again' AS title,
    sum(p.cost_ns) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    _recompiling_advice() AS advice,
    _evidence('operator_stats', run, 'AND name ILIKE ''%compile%''') AS evidence_sql
FROM _path_costs AS p
WHERE cause = 'recompilation' AND _is_frame_compilation(source)
GROUP BY run;
