-- summary: Roles that are no pipeline and wait long for each other, as trainers and generators do.
-- scope: run
-- requires: rows of rank_roles_v1 WHERE role > 0 AND stage IS NULL
-- grain: run, code, title
WITH waits AS (
    SELECT r.run, role, _sorted_set(list(r.rank)) AS ranks, sum(matched_ns) / sum(duration_ns) AS wait_frac
    FROM _blocked_time AS b
    INNER JOIN _chosen_spans AS s USING (trace_id, step)
    INNER JOIN _chosen_steps AS c ON b.run = c.run AND b.capture = c.capture AND s.job_step = c.step
    INNER JOIN rank_roles_v1 AS r ON b.run = r.run AND b.rank = r.rank
    WHERE r.run NOT IN (SELECT run FROM _stages)
    GROUP BY r.run, role
)

SELECT
    run, 'pipeline_bubbles' AS code, 'note' AS severity,
    'Ranks with different work seem to take turns: waiting is ' || array_to_string(
        list(_percent_text(wait_frac) || ' of the step on ' || _ranks_text(ranks) ORDER BY wait_frac DESC, role)[:2], ', and '
    ) AS title,
    arg_max(ranks, wait_frac) AS ranks,
    'If they generate and train, let generation run one step ahead, or put both on the same ranks.' AS advice,
    _evidence('rank_steps', run, '') AS evidence_sql
FROM waits
GROUP BY run
HAVING count(*) > 1 AND max(wait_frac) >= 0.3 AND min(wait_frac) >= 0.1;
