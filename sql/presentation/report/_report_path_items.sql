-- summary: The 100 kernels and host spans with most time on the critical path.
-- scope: run
WITH by_rank AS (
    SELECT run, name, bound_by, annotation, rank, steps, all_ns, sum(total_ns) AS rank_ns
    FROM _path_totals
    GROUP BY ALL
)

SELECT
    run, name, bound_by, annotation,
    arg_max(rank, (rank_ns, -rank)) AS main_rank,
    sum(rank_ns) / steps AS per_step_ns,
    sum(rank_ns) / all_ns AS path_frac
FROM by_rank
GROUP BY run, name, bound_by, annotation, steps, all_ns
QUALIFY row_number() OVER (PARTITION BY run ORDER BY per_step_ns DESC, name, bound_by, annotation) <= 100
ORDER BY run, per_step_ns DESC, name, bound_by, annotation;
