-- summary: In each chosen step, the rank whose uneven work, or whose pauses, are longest.
-- scope: run
-- requires: rows of _rank_measures
-- stored: yes
-- grain: run, code, capture, step
-- column: run VARCHAR Run name.
-- column: code VARCHAR As in `findings`.
-- column: capture INTEGER Capture.
-- column: step BIGINT The job's step.
-- column: rank INTEGER Global rank.
-- column: surplus_ns DOUBLE Its time beyond what is even, or usual.
-- column: kind VARCHAR As in `_work`, or `launching`.
-- column: label VARCHAR As in `_work`.
-- column: label_surplus_ns DOUBLE The part of the surplus under that label.
-- column: least_ns DOUBLE As in `_rank_measures`.
-- column: runner_up_ns DOUBLE The greatest surplus of another rank in that step.
WITH by_label AS (
    SELECT
        run, 'work_imbalance' AS code, capture, job_step, rank, kind, label,
        sum(greatest(o.work_ns * (1 - factor * even_ns / t.work_ns), 0)) AS surplus_ns
    FROM _work_targets AS t
    INNER JOIN _occurrence_factors AS o USING (run, trace_id, step, label_id)
    WHERE is_chosen
    GROUP BY ALL
    UNION ALL
    SELECT run, 'work_imbalance', capture, job_step, rank, 'launching', label, work_ns - even_ns
    FROM _work_targets
    WHERE is_chosen AND part = 'launching' AND work_ns > even_ns
    UNION ALL
    SELECT run, 'host_stalls', capture, job_step, rank, kind, label, work_ns - calm_ns
    FROM _work_targets
    WHERE is_chosen AND part = 'pause'
)

-- Launching and the kernels run side by side, so the longer counts.
SELECT
    run, code, capture, job_step AS step, rank, sum(l.surplus_ns) AS surplus_ns,
    arg_max(kind, (l.surplus_ns, label)) AS kind, arg_max(label, (l.surplus_ns, label)) AS label,
    max(l.surplus_ns) AS label_surplus_ns, least_ns,
    coalesce(max(sum(l.surplus_ns)) OVER (
        PARTITION BY run, code, capture, job_step ORDER BY rank RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE GROUP
    ), 0) AS runner_up_ns
FROM by_label AS l
INNER JOIN (SELECT DISTINCT run, rank, least_ns FROM _rank_measures) USING (run, rank)
GROUP BY run, code, capture, job_step, rank, least_ns, l.kind = 'launching'
HAVING sum(l.surplus_ns) >= least_ns / 2
QUALIFY row_number() OVER (PARTITION BY run, code, capture, job_step ORDER BY sum(l.surplus_ns) DESC, rank, l.kind = 'launching') = 1;
