-- summary: A pipeline's stage that pauses in every step. That makes it no straggler, since its peers pause too,
--   and no heavy stage, since a pause cannot be shared out.
-- scope: run
-- requires: rows of rank_roles_v1 WHERE stage > 0
-- grain: run, code, title
WITH pauses AS (
    SELECT m.* REPLACE (time_ns + coalesce(long_pause.work_ns, 0) AS time_ns)
    FROM _rank_measures AS m
    LEFT JOIN _long_pauses AS long_pause USING (trace_id, step)
    WHERE m.part = 'pause'
),

stages AS (
    SELECT
        run, stage, _sorted_set(list(rank)) AS ranks, least_ns, median(time_ns) AS pause_ns,
        quantile_disc(time_ns, 0.2) AS steady_ns,
        max(median(time_ns)) OVER (
            PARTITION BY run ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
        ) AS others_ns
    FROM pauses
    INNER JOIN rank_roles_v1 USING (run, rank)
    ANTI JOIN (FROM _slow_ranks WHERE is_certain) USING (run, rank)
    -- Without matched calls, a wait looks like a pause.
    WHERE stage IS NOT NULL AND is_seen
    GROUP BY run, stage, least_ns
),

on_path AS (
    SELECT run, stage, sum(total_ns / steps) AS path_ns
    FROM _path_totals
    INNER JOIN rank_roles_v1 USING (run, rank)
    WHERE bound_by = 'untraced'
    GROUP BY run, stage
)

SELECT
    run, 'stage_imbalance' AS code, 'note' AS severity,
    'Pipeline stage ' || stage || ' (' || _ranks_text(ranks) || ') spends ' || _duration(pause_ns - others_ns)
    || ' a step longer than any other under no recorded span, and the job waits for it' AS title,
    ranks,
    'That may be ' || if(stage = 0, 'its input', 'its loss') || ', logging or a wait that is not recorded. Find the code with record_function or with_stack=True.' AS advice,
    _evidence('critical_path_by_rank', run, '') AS evidence_sql
FROM stages
INNER JOIN on_path USING (run, stage)
WHERE steady_ns - others_ns >= 2 * least_ns AND 2 * path_ns >= pause_ns - others_ns;
