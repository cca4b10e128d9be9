-- summary: The step that the busiest rank would need with its input at hand. A peer's loading can hide that behind it.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'input_starvation'
-- grain: run
-- column: run VARCHAR Run name.
-- column: busiest_rank INTEGER That rank.
-- column: fed_ns DOUBLE Its own time in a mean step, without loading.
-- column: quick_ns DOUBLE That of the median rank; of two, the other's.
SELECT DISTINCT ON (run)
    run, rank AS busiest_rank, avg(time_ns - coalesce(total_ns, 0)) AS fed_ns,
    quantile_disc(fed_ns, 0.5) OVER (PARTITION BY run) AS quick_ns
FROM _rank_measures
LEFT JOIN (SELECT trace_id, step, total_ns FROM data_loading_v1) USING (trace_id, step)
WHERE part = 'own' AND is_seen
GROUP BY run, rank
ORDER BY run, fed_ns DESC, rank;
