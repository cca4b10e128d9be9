-- summary: In a run without communication, as between two averagings of local SGD, the ranks whose every step is a fifth
--   longer than their peers' usual one.
-- scope: run
-- requires: rows of runs WHERE rank_count > 1
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: own_ns DOUBLE Its median step.
-- column: peers_ns DOUBLE The median of its peers'.
SELECT
    run, rank, median(duration_ns) AS own_ns,
    median(own_ns) OVER (
        PARTITION BY run, role ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
    ) AS peers_ns
FROM (SELECT run, rank, trace_id, step, end_ns - start_ns AS duration_ns FROM _step_spans)
SEMI JOIN _chosen_spans USING (trace_id, step)
-- A server's replicas get different requests.
SEMI JOIN (FROM _chosen_steps WHERE steps >= 3 AND phase IS NULL) USING (run)
ANTI JOIN (SELECT DISTINCT run FROM _comm_events) USING (run)
ANTI JOIN (FROM _xla_host_work WHERE is_collective) USING (run)
INNER JOIN (SELECT run, rank, role FROM rank_roles_v1) USING (run, rank)
GROUP BY run, rank, role
QUALIFY min(duration_ns) >= 1.2 * peers_ns;
