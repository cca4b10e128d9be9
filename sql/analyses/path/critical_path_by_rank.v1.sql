-- summary: Which ranks hold up the step: the critical path by rank.
-- scope: run
-- grain: run, rank
-- caveat: Unless steps are chosen, each capture's first is left out when it has others.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: per_step_ns DOUBLE Mean time on the critical path in a step.
-- column: path_frac DOUBLE Share of the path.
-- column: total_ns BIGINT Sum over the steps.
-- check: path_frac BETWEEN 0 AND 1
SELECT
    run, rank,
    sum(t.total_ns) / steps AS per_step_ns,
    sum(t.total_ns) / all_ns AS path_frac,
    sum(t.total_ns)::BIGINT AS total_ns
FROM _path_totals AS t
GROUP BY run, rank, steps, all_ns
ORDER BY run, total_ns DESC, rank;
