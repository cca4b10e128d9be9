-- summary: A measure of the arithmetic in each step's matrix products and convolutions, which needs no GPU
--   and is good for ratios only. Without recorded shapes there are no rows.
-- scope: rank
-- requires: trace
-- stored: yes
-- grain: run, trace_id, step, name
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL outside every step.
-- column: name VARCHAR The operator.
-- column: calls BIGINT How often it ran.
-- column: products DOUBLE Multiplications, whatever a convolution's stride.
WITH calls AS (
    SELECT
        run, rank, trace_id, name, family,
        try_cast(try_cast(args ->> 'Input Dims' AS JSON) -> (operand_at - 1) AS DOUBLE[]) AS a,
        try_cast(try_cast(args ->> 'Input Dims' AS JSON) -> operand_at AS DOUBLE[]) AS b,
        start_ns AS step_at_ns
    FROM events
    INNER JOIN _modelled_operators USING (name)
    WHERE category = 'cpu_op' AND NOT starts_with(family, 'attention') AND contains(args, '"Input Dims"')
),

step_spans AS (SELECT * FROM _step_spans)

SELECT
    run, rank, trace_id, step, name, count(*) AS calls,
    sum(list_product(a) * if(starts_with(family, 'convolution'), list_product(b) / nullif(a[2], 0), b[-1])) AS products
FROM _with_step('calls', 'step_spans')
GROUP BY ALL
HAVING products > 0;
