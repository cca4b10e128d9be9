-- summary: `stragglers`, the worst first. A rank that cannot be judged is not accused.
SELECT run, rank, coalesce(s.is_straggler, false) AS is_straggler, excess_ns / 1000 AS excess
FROM stragglers_v1 AS s
ORDER BY run, excess_ns DESC, rank;
