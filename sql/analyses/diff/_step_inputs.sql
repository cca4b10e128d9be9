-- summary: The elements in the first operand of each step's matrix products and convolutions, which grow
--   with the batch in every pass. Without recorded shapes there are no rows.
-- scope: rank
-- requires: trace
-- stored: yes
-- grain: run, trace_id, step, name
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL outside every step.
-- column: name VARCHAR The operator.
-- column: elements DOUBLE Summed over its calls.
WITH calls AS (
    SELECT
        run, rank, trace_id, name,
        list_product(try_cast(try_cast(args ->> 'Input Dims' AS JSON) -> (operand_at - 1) AS DOUBLE[])) AS elements,
        start_ns AS step_at_ns
    FROM events
    INNER JOIN _modelled_operators USING (name)
    WHERE category = 'cpu_op' AND NOT starts_with(family, 'attention') AND contains(args, '"Input Dims"')
),

step_spans AS (SELECT * FROM _step_spans)

SELECT run, rank, trace_id, step, name, sum(elements) AS elements
FROM _with_step('calls', 'step_spans')
WHERE elements > 0
GROUP BY ALL;
