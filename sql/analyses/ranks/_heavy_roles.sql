-- summary: Roles that have more work than the others, in nearly every replica. Stragglers are left
--   out, and each stage is held against those of its own pipeline, which get the same batches.
-- scope: run
-- requires: rows of rank_roles_v1 WHERE role > 0
-- stored: yes
-- grain: run, role
-- column: run VARCHAR Run name.
-- column: role INTEGER As in `rank_roles`.
-- column: part VARCHAR The part of the work that takes the ranks longest.
-- column: excess_ns DOUBLE Its time in that part, beyond the mean of the other roles.
WITH unshared AS (
    SELECT trace_id, step, part, sum(work_ns) AS unshared_ns
    FROM (FROM _step_work WHERE part = 'host' AND _is_loading(label) UNION ALL BY NAME FROM _long_pauses)
    GROUP BY ALL
),

measures AS MATERIALIZED (
    SELECT m.* REPLACE (greatest(time_ns - coalesce(unshared_ns, 0), 0) AS time_ns)
    FROM _rank_measures AS m
    LEFT JOIN unshared USING (trace_id, step, part)
    ANTI JOIN (FROM _slow_ranks WHERE is_certain) USING (run, rank)
    -- Beside a GPU, other host work is no share of the model. A first stage's loading never is.
    WHERE part IN ('kernels', 'launching')
        OR (part = 'host' AND run NOT IN (SELECT run FROM _step_work WHERE part = 'kernels'))
),

largest AS (
    SELECT run, arg_max(part, time_ns) AS part
    FROM (SELECT run, part, sum(time_ns) AS time_ns FROM measures GROUP BY ALL)
    GROUP BY run
),

levels AS (
    SELECT
        m.run, m.role, m.part, least_ns,
        median(time_ns) - avg(median(time_ns)) OVER (
            PARTITION BY m.run, pipeline
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
        ) AS excess_ns
    FROM measures AS m
    SEMI JOIN largest USING (run, part)
    INNER JOIN rank_roles_v1 USING (run, rank)
    GROUP BY m.run, m.role, m.part, least_ns, pipeline
)

SELECT run, role, part, median(l.excess_ns) AS excess_ns
FROM levels AS l
GROUP BY run, role, part, least_ns
HAVING quantile_disc(l.excess_ns, 0.2) >= least_ns / 2
QUALIFY 2 * median(l.excess_ns) >= max(median(l.excess_ns)) OVER (PARTITION BY run);
