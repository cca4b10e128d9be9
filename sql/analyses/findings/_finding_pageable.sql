-- summary: Copies to or from pageable memory on the critical path.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'pageable_copies'
-- grain: run, code, title
SELECT
    run,
    'pageable_copies' AS code,
    'Copies to or from pageable memory hold up the step' AS title,
    sum(p.cost_ns) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    'Use pinned memory (pin_memory=True) and non_blocking=True, so that copies run faster and '
    || 'beside computation.' AS advice,
    _evidence('copy_bandwidth', run, '') AS evidence_sql
FROM _path_costs AS p
WHERE cause = 'pageable_copies'
GROUP BY run;
