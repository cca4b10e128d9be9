-- summary: The rank whose host work alone is long now and then, more often than chance would pick one rank.
--   That work is its own, and no share of the batches.
-- scope: run
-- requires: rows of _surpluses WHERE code = 'work_imbalance'
-- grain: run, code
-- column: run VARCHAR Run name.
-- column: code VARCHAR Always `work_imbalance`.
-- column: lone_rank INTEGER That rank.
SELECT run, code, min(rank) AS lone_rank
FROM (
    SELECT *, sum(surplus_ns) OVER (PARTITION BY run) AS total_ns
    FROM _surpluses
    WHERE code = 'work_imbalance'
    QUALIFY 2 * surplus_ns >= max(surplus_ns) OVER (PARTITION BY run)
)
INNER JOIN rank_roles_v1 USING (run, rank)
GROUP BY run, code
HAVING
    count(DISTINCT rank) = 1 AND power(min(role_size), least(count(*) - 1, 10)) >= 25 AND count(*) >= 3
    AND bool_and(kind NOT IN ('kernels', 'launching') AND 4 * runner_up_ns < surplus_ns)
    AND sum(surplus_ns) >= 0.8 * any_value(total_ns);
