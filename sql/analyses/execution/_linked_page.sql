-- summary: A range of `_linked_nodes` with the bulky text of each, so that writing a file never
--   holds more than one range in memory.
-- scope: rank
-- grain: run, execution_id, id
-- param: first_node BIGINT = 0 The first id of the range.
-- param: page_nodes BIGINT = 25000 How many ids it has.
WITH page AS MATERIALIZED (
    SELECT *
    FROM _linked_nodes
    WHERE id >= coalesce(getvariable('first_node'), 0)
        AND id < coalesce(getvariable('first_node'), 0) + coalesce(getvariable('page_nodes'), 25000)
),

texts AS (
    SELECT DISTINCT ON (trace_id, node_id)
        trace_id AS execution_id, node_id, op_schema, inputs, outputs, attrs
    FROM execution_nodes
    SEMI JOIN page USING (node_id)
)

SELECT page.*, coalesce(op_schema, '') AS op_schema, inputs, outputs, attrs
FROM page
LEFT JOIN texts USING (execution_id, node_id);
