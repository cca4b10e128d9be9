-- summary: Ranks for which nearly all the waiting in their GPU collectives is done.
-- scope: run
-- requires: rows of _arrivals WHERE NOT is_on_host
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
SELECT run, rank
FROM (
    SELECT *, met_ns - min(start_ns) OVER (PARTITION BY run, collective_id) AS spread_ns
    FROM _arrivals
    SEMI JOIN _chosen_spans USING (trace_id, step)
    WHERE NOT is_on_host AND peer IS NULL
)
INNER JOIN (SELECT DISTINCT run, all_ns FROM _chosen_steps) USING (run)
GROUP BY run, rank, all_ns
HAVING sum(spread_ns) FILTER (is_latest_seen) >= greatest(0.8 * sum(spread_ns), all_ns / 100);
