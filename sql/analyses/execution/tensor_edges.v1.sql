-- summary: Which operator produced each tensor that another one consumes.
-- scope: rank
-- requires: execution
-- stored: yes
-- grain: run, execution_id, consumer_id, tensor_id
-- caveat: The producer is the last node before the consumer to return that tensor, so an in-place
--   operator takes over. A write through another view of the same storage is not followed.
-- empty: There is no execution trace. Record one with `ExecutionTraceObserver` beside the profiler,
--   and ingest the two together.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: execution_id VARCHAR The execution trace.
-- column: producer_id BIGINT The node that returned the tensor.
-- column: producer_name VARCHAR Its name.
-- column: consumer_id BIGINT The node that took it.
-- column: consumer_name VARCHAR Its name.
-- column: tensor_id BIGINT The tensor.
-- column: size_bytes BIGINT Its size.
-- check: producer_id < consumer_id
WITH RECURSIVE tensors AS (
    SELECT t.run, t.rank, execution_id, t.node_id, n.name, is_output, tensor_id, max(size_bytes) AS size_bytes
    FROM execution_tensors_v1 AS t
    INNER JOIN execution_nodes AS n ON t.execution_id = n.trace_id AND t.node_id = n.node_id
    GROUP BY ALL
),

parents AS MATERIALIZED (
    SELECT trace_id AS execution_id, node_id, parent_id FROM execution_nodes WHERE parent_id < node_id
),

ancestry AS (
    SELECT execution_id, node_id, node_id AS last_id FROM parents
    UNION ALL
    SELECT a.execution_id, p.parent_id, a.last_id
    FROM ancestry AS a
    INNER JOIN parents AS p USING (execution_id, node_id)
),

-- A node returns after its last descendant has started, and so cannot feed its own children.
produced AS (
    SELECT DISTINCT ON (execution_id, tensor_id, last_id) *
    FROM tensors
    INNER JOIN (SELECT execution_id, node_id, max(last_id) AS last_id FROM ancestry GROUP BY ALL)
        USING (execution_id, node_id)
    WHERE is_output
    ORDER BY execution_id, tensor_id, last_id, node_id
)

SELECT
    c.run, c.rank, c.execution_id,
    p.node_id AS producer_id, p.name AS producer_name,
    c.node_id AS consumer_id, c.name AS consumer_name,
    c.tensor_id, c.size_bytes
FROM (FROM tensors WHERE NOT is_output) AS c
ASOF INNER JOIN produced AS p
    ON c.execution_id = p.execution_id AND c.tensor_id = p.tensor_id AND c.node_id > p.last_id
ORDER BY c.run, c.rank, c.execution_id, c.node_id, c.tensor_id;
