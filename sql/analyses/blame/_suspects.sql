-- summary: The few changes that are worth a replay, as scenarios for `_evened_work`. Stragglers that
--   are about as slow as the slowest are fixed together, and the others apart; scenario 0 fixes
--   both kinds. Ranks with a slow spell or a lone surplus are fixed too, and not evened with their peers.
--   The last takes out every cause at once.
-- scope: run
-- requires: rows of _rank_measures
-- stored: yes
-- grain: run, scenario
-- column: run VARCHAR Run name.
-- column: scenario INTEGER The change that is replayed.
-- column: code VARCHAR As in `findings`; NULL for all at once.
-- column: ranks INTEGER[] The ranks at fault, if it is always the same.
-- column: fix_ranks INTEGER[] As in `whatif`.
-- column: even_stages BOOLEAN As in `whatif`.
-- column: even_batches BOOLEAN As in `whatif`.
-- column: no_stalls BOOLEAN As in `whatif`.
-- column: balance BOOLEAN Always false.
WITH causes AS MATERIALIZED (
    SELECT
        run, CASE is_leading WHEN true THEN 1 WHEN false THEN 2 ELSE 0 END AS scenario, 'straggler' AS code,
        _sorted_set(list(rank)) AS ranks
    FROM (
        SELECT *, excess_ns >= 0.8 * max(excess_ns) OVER (PARTITION BY run) AS is_leading
        FROM _slow_ranks
        WHERE is_certain
    )
    GROUP BY run, ROLLUP (is_leading)
    HAVING is_leading IS NOT NULL OR count(DISTINCT is_leading) > 1
    UNION ALL
    SELECT run, 3, 'stage_imbalance', _sorted_set(list(rank))
    FROM rank_roles_v1
    SEMI JOIN _heavy_roles USING (run, role)
    GROUP BY run
    UNION ALL
    -- What happens in one step, beside noise in others, is an outlier.
    SELECT
        run, if(code = 'host_stalls', 5, 4), code,
        if(code = 'host_stalls', if(slow_ranks = 1, [rank], []), coalesce(spell_ranks, if(lone_rank IS NULL, [], [lone_rank])))
    FROM _turns
    LEFT JOIN _lone_surpluses USING (run, code)
    LEFT JOIN _slow_spells USING (run, code)
    SEMI JOIN (
        SELECT run, code
        FROM _surpluses
        INNER JOIN _chosen_steps USING (run, capture, step)
        GROUP BY run, code
        HAVING count(*) > 1 AND sum(surplus_ns) - max(surplus_ns) > least(0.1 * sum(surplus_ns), min(least_ns * steps))
    ) USING (run, code)
)

SELECT
    run, coalesce(scenario, 6) AS scenario, if(count(*) = 1, any_value(code), NULL) AS code,
    if(count(*) = 1, any_value(ranks), []) AS ranks,
    _sorted_set(flatten(list(ranks) FILTER (code IN ('straggler', 'work_imbalance')))) AS fix_ranks,
    bool_or(code = 'stage_imbalance') AS even_stages,
    -- Unevenness too slight to be a suspect goes with the stages: `--balance` would even out both.
    bool_or((code = 'work_imbalance' AND causes.ranks = []) OR (code = 'stage_imbalance' AND NOT has_uneven_work)) AS even_batches,
    bool_or(code = 'host_stalls') AS no_stalls,
    false AS balance
FROM (SELECT *, bool_or(code = 'work_imbalance') OVER (PARTITION BY run) AS has_uneven_work FROM causes) AS causes
GROUP BY run, ROLLUP (causes.scenario)
HAVING causes.scenario IS NOT NULL OR count(*) > 1;
