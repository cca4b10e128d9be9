-- summary: What bounds the step: the critical path by cause.
-- scope: run
-- grain: run, bound_by
-- caveat: Unless steps are chosen, each capture's first is left out when it has others.
-- column: run VARCHAR Run name.
-- column: bound_by VARCHAR As in `critical_path`.
-- column: per_step_ns DOUBLE Mean time on the critical path in a step.
-- column: path_frac DOUBLE Share of the path.
-- column: total_ns BIGINT Sum over the steps.
-- check: path_frac BETWEEN 0 AND 1
SELECT
    run, bound_by,
    sum(t.total_ns) / steps AS per_step_ns,
    sum(t.total_ns) / all_ns AS path_frac,
    sum(t.total_ns)::BIGINT AS total_ns
FROM _path_totals AS t
GROUP BY run, bound_by, steps, all_ns
ORDER BY run, total_ns DESC, bound_by;
