-- summary: The ranks whose operators were recorded, and whether those compute gradients.
-- scope: rank
-- requires: trace
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: has_backward BOOLEAN Whether it ever runs a backward pass.
SELECT run, rank, bool_or(_is_backward(name)) AS has_backward FROM _span_names WHERE category = 'cpu_op' GROUP BY run, rank;
