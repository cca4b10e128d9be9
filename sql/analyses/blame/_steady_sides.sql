-- summary: Uneven work, or pauses, that are longer on the same peers in every step: they are too many to be
--   stragglers, and their shortest step is longer than the others' longest.
-- scope: run
-- requires: rows of _turns
-- grain: run, code
WITH spreads AS (
    SELECT run, code, role, rank, min(step_ns) AS least_ns, max(step_ns) AS most_ns, median(step_ns) AS usual_ns
    FROM (
        SELECT run, code, role, w.rank, sum(work_ns) AS step_ns
        FROM _work_targets AS w
        INNER JOIN _turns AS t USING (run, kind)
        WHERE is_chosen AND code = 'work_imbalance' AND (kind = 'kernels' OR w.label = t.label) AND part <> 'transfer'
        GROUP BY run, code, role, w.rank, trace_id, step
        UNION ALL
        SELECT run, 'host_stalls', role, rank, time_ns
        FROM _rank_measures
        -- A straggler's steady pauses are no stalls.
        ANTI JOIN (FROM _slow_ranks WHERE is_certain) USING (run, rank)
        WHERE part = 'pause'
    )
    GROUP BY ALL
    HAVING count(*) >= 4
),

-- Each rank is tried as the last of the quick side.
splits AS (
    SELECT
        run, code, role, usual_ns AS quick_ns,
        min(least_ns) OVER above - max(most_ns) OVER below AS gap_ns,
        median(usual_ns) OVER above - median(usual_ns) OVER below AS excess_ns,
        count(*) OVER above >= count(*) OVER below AS is_majority
    FROM spreads
    WINDOW
        below AS (PARTITION BY run, code, role ORDER BY usual_ns, rank ROWS UNBOUNDED PRECEDING),
        above AS (PARTITION BY run, code, role ORDER BY usual_ns, rank ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
)

SELECT
    run, code, excess_ns,
    _sorted_set(list(rank) FILTER (usual_ns > quick_ns)) AS slower_ranks,
    _sorted_set(list(rank) FILTER (usual_ns <= quick_ns)) AS quicker_ranks
FROM (SELECT DISTINCT ON (run, code) * FROM splits WHERE gap_ns > 0 AND is_majority ORDER BY run, code, gap_ns DESC, role)
INNER JOIN spreads USING (run, code, role)
INNER JOIN (SELECT run, code, surplus_ns FROM _turns) USING (run, code)
-- Otherwise something else is the greater unevenness.
WHERE 2 * excess_ns >= surplus_ns
GROUP BY run, code, excess_ns;
