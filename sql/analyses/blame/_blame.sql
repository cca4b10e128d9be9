-- summary: The suspects that a replay confirms, every straggler that keeps its peers waiting, and any far
--   heavier stage. Where the gains of several overlap, the greatest keeps its own, and the others share what fixing all of them adds.
-- scope: run
-- requires: rows of _suspects
-- stored: yes
-- grain: run, scenario
-- param: finding_frac DOUBLE = 0.05 The least share of a step that makes a finding.
-- column: run VARCHAR Run name.
-- column: scenario INTEGER The change that is replayed.
-- column: code VARCHAR As in `findings`.
-- column: ranks INTEGER[] As in `_suspects`.
-- column: whatif VARCHAR The flags that predict `gain_ns`.
-- column: steps BIGINT Number of chosen steps.
-- column: step_ns DOUBLE The mean step.
-- column: gain_ns DOUBLE What a mean step gains without this cause alone.
-- column: cost_ns DOUBLE The part of that which no greater cause claims.
-- column: all_ns DOUBLE What it gains without all suspects.
-- column: is_partly_seen BOOLEAN Whether some rank spends a tenth of its communication with unknown members.
WITH gains AS (
    SELECT
        run, scenario, code, ranks, even_batches, count(*) AS steps, avg(measured_ns) AS step_ns,
        greatest(avg(g.gain_ns), 0) AS gain_ns,
        coalesce(getvariable('finding_frac'), 0.05) * step_ns AS least_ns,
        count(*) FILTER (g.gain_ns > coalesce(getvariable('finding_frac'), 0.05) * measured_ns / 2) AS gaining_steps,
        max(greatest(avg(g.gain_ns), 0)) OVER (PARTITION BY run) AS all_ns
    FROM _step_gains AS g
    INNER JOIN _suspects USING (run, scenario)
    GROUP BY run, scenario, code, ranks, even_batches
),

-- Stragglers that gain next to nothing apart are one cause, however their own times differ.
grouped AS (
    FROM gains
    WINDOW whole AS (PARTITION BY run)
    QUALIFY scenario > 2 OR (scenario = 0) = coalesce(
        5 * sum(gain_ns) FILTER (scenario IN (1, 2)) OVER whole < sum(gain_ns) FILTER (scenario = 0) OVER whole, false
    )
)

SELECT
    run, scenario, code, ranks,
    CASE code
        WHEN 'straggler' THEN '--fix-rank ' || _ranges(ranks)
        WHEN 'stage_imbalance' THEN '--even-stages' || if(even_batches, ' --even-batches', '')
        WHEN 'work_imbalance' THEN if(ranks = [], '--even-batches', '--fix-rank ' || _ranges(ranks))
        ELSE '--no-stalls'
    END AS whatif,
    steps, step_ns, gain_ns,
    greatest(least(gain_ns, all_ns + gain_ns - sum(gain_ns) OVER (
        PARTITION BY run ORDER BY gain_ns DESC, scenario
    )), 0) AS cost_ns,
    all_ns,
    run IN (SELECT run FROM collective_coverage_v1 WHERE _is_partly_seen(matched_frac)) AS is_partly_seen
FROM grouped
LEFT JOIN (
    SELECT run, max(excess_ns) AS stage_excess_ns
    FROM _heavy_roles
    SEMI JOIN (FROM rank_roles_v1 WHERE stage IS NOT NULL) USING (run, role)
    GROUP BY run
) USING (run)
WHERE
    (code = 'straggler' AND run NOT IN (SELECT run FROM _slow_ranks WHERE is_masked))
    OR (gain_ns >= least_ns AND (code = 'stage_imbalance' OR (code IS NOT NULL AND gaining_steps > 1)))
    -- Few micro-batches leave little to gain by sharing out, yet the stage may have a slow machine.
    OR (code = 'stage_imbalance' AND 5 * gain_ns >= least_ns AND 2 * least_ns <= stage_excess_ns);
