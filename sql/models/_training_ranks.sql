-- summary: The ranks whose operators were recorded, and whether those compute gradients.
-- scope: rank
-- requires: trace
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: has_backward BOOLEAN Whether it ever runs a backward pass; NULL if a graph or a program of XLA may hide one.
SELECT
    run, rank,
    CASE
        WHEN bool_or(category = 'cpu_op' AND _is_backward(name)) THEN true
        WHEN NOT bool_or(_is_graph_launch(name) OR _is_jitted_call(name)) THEN false
    END AS has_backward
FROM _span_names
GROUP BY run, rank
HAVING bool_or(category = 'cpu_op');
