-- summary: Spans in the columns of HTA's event table, where -1 and '' stand for unknown.
WITH placed AS (
    SELECT trace_id, event_id, step, launch_id AS partner_id FROM gpu_events_v1
    UNION ALL
    SELECT trace_id, event_id, step, first_id
    FROM host_events_v1
    LEFT JOIN (
        SELECT trace_id, launch_id AS event_id, min(g.event_id) AS first_id
        FROM gpu_events_v1 AS g
        GROUP BY trace_id, launch_id
    ) USING (trace_id, event_id)
),

spans AS (
    SELECT
        *,
        args ->> [
            'bytes', 'memory bandwidth (GB/s)', 'wait_on_stream',
            'wait_on_cuda_event_record_corr_id', 'Input Dims', 'Input type', 'Input Strides',
            'Python id', 'Python parent id', 'Collective name', 'In msg nelems', 'Out msg nelems',
            'dtype', 'Group size', 'Rank', 'In split size', 'Out split size'
        ] AS arg
    FROM events
    WHERE end_ns IS NOT NULL AND category IS DISTINCT FROM 'Trace'
)

SELECT
    run, rank, trace_id,
    event_id AS "index",
    category AS cat,
    name, pid, tid,
    (start_ns - origin_ns) / 1000 AS ts,
    duration_ns / 1000 AS dur,
    (end_ns - origin_ns) / 1000 AS "end",
    coalesce(stream, -1) AS stream,
    coalesce(correlation, -1) AS correlation,
    coalesce(try_cast(arg[1] AS BIGINT), -1) AS bytes,
    coalesce(try_cast(arg[2] AS DOUBLE), 0) AS memory_bw_gbps,
    coalesce(try_cast(arg[3] AS BIGINT), -1) AS wait_on_stream,
    coalesce(try_cast(arg[4] AS BIGINT), -1) AS wait_on_cuda_event_record_corr_id,
    coalesce(arg[5], '-1') AS input_dims,
    coalesce(arg[6], '-1') AS input_type,
    coalesce(arg[7], '-1') AS input_strides,
    coalesce(external_id, -1) AS external_id,
    coalesce(try_cast(arg[8] AS BIGINT), -1) AS python_id,
    coalesce(try_cast(arg[9] AS BIGINT), -1) AS python_parent_id,
    coalesce(arg[10], '') AS collective_name,
    coalesce(try_cast(arg[11] AS BIGINT), 0) AS in_msg_nelems,
    coalesce(try_cast(arg[12] AS BIGINT), 0) AS out_msg_nelems,
    coalesce(arg[13], '') AS msg_dtype,
    coalesce(try_cast(arg[14] AS BIGINT), 0) AS group_size,
    coalesce(try_cast(arg[15] AS BIGINT), -1) AS process_rank,
    coalesce(arg[16], '[]') AS in_split_size,
    coalesce(arg[17], '[]') AS out_split_size,
    coalesce(partner_id, -1) AS index_correlation,
    coalesce(step, -1) AS iteration
FROM spans
INNER JOIN _hta_origin USING (run)
LEFT JOIN placed USING (trace_id, event_id);
