-- summary: For each rank that communicates and each chosen step: its own time, and the
--   parts of its work. A part that it lacks is zero.
-- scope: run
-- requires: rows of runs WHERE rank_count > 1
-- stored: yes
-- grain: run, trace_id, step, part
-- param: straggler_frac DOUBLE = 0.05 The least share of a step that a straggler costs.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: role INTEGER As in `rank_roles`.
-- column: trace_id VARCHAR The recording.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: job_step BIGINT The job's number for the step.
-- column: part VARCHAR As in `_work`, or `own`.
-- column: time_ns BIGINT Its time.
-- column: blocked_ns BIGINT As in `_blocked_time`.
-- column: least_ns DOUBLE The least that a straggler costs in a step.
-- column: is_seen BOOLEAN Whether it and its peers have most of their communication matched.
WITH parts AS (SELECT trace_id, step, part, sum(work_ns) AS work_ns FROM _step_work GROUP BY ALL),

least AS (
    SELECT run, coalesce(getvariable('straggler_frac'), 0.05) * median(duration_ns) AS least_ns
    FROM _chosen_steps
    GROUP BY run
),

fed AS MATERIALIZED (
    SELECT run, rank, trace_id, step, sum(work_ns) AS starved_ns
    FROM _step_work
    WHERE is_chosen AND part = 'host' AND _awaits_workers(label)
    GROUP BY ALL
),

-- A rank with faster workers would have batches in store. Where all wait for theirs, the workers
-- are equally slow, and who waits longest is a matter of who began last.
starved AS (
    SELECT trace_id, step, starved_ns
    FROM fed
    SEMI JOIN (
        SELECT run
        FROM (SELECT run, avg(starved_ns) AS usual_ns FROM fed GROUP BY run, rank)
        GROUP BY run
        HAVING count(*) > 1 AND 2 * min(usual_ns) >= max(usual_ns)
    ) USING (run)
)

SELECT
    run, rank, role, trace_id, capture, step, job_step, part,
    (if(part = 'own', own_ns, coalesce(work_ns, 0)) - if(part IN ('own', 'host'), coalesce(starved_ns, 0), 0))::BIGINT
        AS time_ns,
    blocked_ns, least_ns, coalesce(_is_mostly_seen(min(matched_frac) OVER (PARTITION BY run, role)), false) AS is_seen
FROM (
    SELECT *, unnest(['own', 'kernels', 'launching', 'host', 'pause']) AS part
    FROM _own_time
    SEMI JOIN _chosen_spans USING (trace_id, step)
)
INNER JOIN collective_coverage_v1 USING (run, rank)
LEFT JOIN parts USING (trace_id, step, part)
LEFT JOIN starved USING (trace_id, step)
INNER JOIN rank_roles_v1 USING (run, rank)
INNER JOIN least USING (run);
