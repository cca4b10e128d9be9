-- summary: Each tensor that a node of an execution trace reads or writes, lists unpacked.
-- scope: rank
-- requires: execution
-- stored: yes
-- grain: run, execution_id, node_id, is_output, position
-- empty: There is no execution trace. Record one with `ExecutionTraceObserver` beside the profiler,
--   and ingest the two together.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: execution_id VARCHAR The execution trace.
-- column: node_id BIGINT The node.
-- column: is_output BOOLEAN Whether the node returns it.
-- column: position BIGINT Order among the node's input or output tensors, from 0.
-- column: tensor_id BIGINT The tensor.
-- column: storage_id BIGINT Its memory, which views share.
-- column: elements BIGINT Number of elements.
-- column: size_bytes BIGINT Their size.
-- column: dtype VARCHAR Data type.
-- column: device_name VARCHAR Such as `cuda:0`.
-- column: storage_offset BIGINT Elements into the storage.
-- check: size_bytes >= 0
WITH sides AS (
    SELECT
        run, rank, trace_id AS execution_id, node_id,
        unnest([false, true]) AS is_output,
        unnest([inputs, outputs]) AS side
    FROM execution_nodes
),

-- A tensor is the only value written as five numbers and a string, at whatever depth.
listed AS (
    SELECT
        * EXCLUDE (side),
        regexp_extract_all(side ->> 'values', '\[\d+,\d+,\d+,\d+,\d+,"[^"]*"\]') AS tensors,
        regexp_extract_all(side ->> 'types', 'Tensor\(([^)]*)\)', 1) AS dtypes
    FROM sides
),

found AS (
    SELECT
        * EXCLUDE (tensors, dtypes),
        generate_subscripts(tensors, 1) - 1 AS position,
        string_split(trim(unnest(tensors), '[]'), ',') AS parts,
        if(len(dtypes) = len(tensors), dtypes[position + 1], NULL) AS dtype
    FROM listed
)

SELECT
    run, rank, execution_id, node_id, is_output, position,
    try_cast(parts[1] AS BIGINT) AS tensor_id,
    try_cast(parts[2] AS BIGINT) AS storage_id,
    try_cast(parts[4] AS BIGINT) AS elements,
    try(elements * try_cast(parts[5] AS BIGINT)) AS size_bytes,
    dtype,
    trim(parts[6], '"') AS device_name,
    try_cast(parts[3] AS BIGINT) AS storage_offset
FROM found
-- An optional tensor that was not given has no element size.
WHERE parts[5] <> '0'
ORDER BY run, rank, execution_id, node_id, is_output, position;
