-- summary: Loading data on the critical path, beyond what a straggler already accounts for.
-- scope: run
-- requires: rows of _path_costs WHERE is_loading
-- grain: run, code, title
WITH loading AS (
    SELECT run, least(sum(cost_ns), any_value(headroom_ns)) AS path_ns, _sorted_set(list(rank)) AS ranks
    FROM _path_costs
    WHERE is_loading
    GROUP BY run
),

claimed AS (
    SELECT run, max(cause_excess_ns) AS claimed_ns
    FROM _leading_stragglers
    WHERE is_leading AND _is_loading(cause)
    GROUP BY run
)

SELECT
    run,
    'input_starvation' AS code,
    'The job waits for its input' || if(claimed_ns > 0, ', also on ranks that are not slow', '') AS title,
    path_ns - coalesce(claimed_ns, 0) AS cost_ns,
    if(claimed_ns > 0, NULL, ranks) AS ranks, -- The path shows only the straggler's loading.
    'Load the next batch while this one runs: more DataLoader workers, a larger prefetch_factor, '
    || 'persistent_workers=True, or faster storage.' AS advice,
    _evidence('data_loading', run, '') AS evidence_sql
FROM loading
LEFT JOIN claimed USING (run);
