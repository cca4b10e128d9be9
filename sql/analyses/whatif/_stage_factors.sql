-- summary: The factors that give every role the same work under each label in a step. What only
--   some roles compute is spread over the rest of everyone's work, so that none is dropped. Loading and slow links
--   stay as they are, unless all is balanced.
-- scope: run
-- requires: rows of rank_roles_v1 WHERE role > 0
-- stored: yes
-- grain: run, capture, job_step, role, label_id, has_stragglers
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: job_step BIGINT The job's number for the step.
-- column: role INTEGER As in `rank_roles`.
-- column: label_id BIGINT As in `_work`.
-- column: has_stragglers BOOLEAN Whether what stragglers add counts as their role's work.
-- column: factor DOUBLE The factor.
WITH work AS MATERIALIZED (
    SELECT
        *,
        (peers_ns > 0 OR NOT is_slow) AND NOT CASE part
            WHEN 'host' THEN _is_loading(label)
            -- A layer that moves takes its messages along, but not its link.
            WHEN 'transfer'
                THEN _is_slow_link(work_ns, quantile_disc(work_ns, 0.5) OVER (PARTITION BY run, capture, job_step, label_id))
            ELSE false
        END AS is_of_role
    FROM _peer_work
    WHERE part NOT IN ('pause', 'compiling')
),

sizes AS (
    SELECT
        run, capture, job_step, role, count(DISTINCT rank) AS ranks,
        sum(ranks) OVER one_step AS all_ranks,
        if(bool_or(bool_or(part = 'kernels')) OVER one_step, 'kernels', 'host') AS main_part
    FROM work
    GROUP BY run, capture, job_step, role
    WINDOW one_step AS (PARTITION BY run, capture, job_step)
),

totals AS (
    SELECT
        run, capture, job_step, role, label_id, ranks, all_ranks, part = main_part AS is_main,
        unnest([true, false]) AS has_stragglers,
        unnest([sum(work_ns), sum(work_ns / slowness) FILTER (is_of_role)]) AS total_ns
    FROM work
    INNER JOIN sizes USING (run, capture, job_step, role)
    GROUP BY run, capture, job_step, role, label_id, ranks, all_ranks, part, main_part
),

targets AS (
    SELECT
        *,
        sum(total_ns) OVER alike / if(is_main, all_ranks, sum(ranks) OVER alike) AS target_ns,
        sum(total_ns) FILTER (is_main) OVER (PARTITION BY run, capture, job_step, has_stragglers) / all_ranks
            AS whole_ns
    FROM totals
    WHERE total_ns > 0
    WINDOW alike AS (PARTITION BY run, capture, job_step, label_id, has_stragglers)
)

SELECT
    run, capture, job_step, role, label_id, has_stragglers,
    target_ns * ranks / total_ns * if(is_main, whole_ns / sum(target_ns) OVER own, 1) AS factor
FROM targets
WINDOW own AS (PARTITION BY run, capture, job_step, role, has_stragglers, is_main);
