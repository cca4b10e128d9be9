-- summary: Calls that took far too long the first time, while the GPU had nothing to do: a library
--   started, or a module loaded.
-- scope: rank
-- requires: rows of events WHERE duration_ns >= _least_stall_ns()
--   AND (_is_api_call(category) OR (category = 'cpu_op' AND _is_aten(name)))
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: name VARCHAR Name as recorded.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
WITH slow AS MATERIALIZED (
    SELECT run, rank, trace_id, event_id, category, name, start_ns, end_ns
    FROM _host_tree
    WHERE end_ns - start_ns >= _least_stall_ns()
),

first_launches AS (
    SELECT trace_id, arg_min(launch_id, launch_start_ns) AS event_id FROM _gpu_work GROUP BY trace_id, name
),

calls AS (
    SELECT * EXCLUDE (category)
    FROM slow
    WHERE _is_api_call(category) AND _is_runtime_call(name) AND CASE
        -- Later ones block because the queue is full.
        WHEN _is_launch_call(name) OR _is_memset_call(name)
            THEN NOT _is_graph_launch(name) AND (trace_id, event_id) IN (FROM first_launches)
        ELSE _is_allocator_call(name) OR (_waits_for(name) IS NULL AND NOT _is_copy_call(name))
    END
),

-- Loading a library or searching for an algorithm shows only as an operator's own time.
operators AS (
    SELECT
        run, rank, trace_id, arg_min(event_id, start_ns) AS event_id, name,
        min(start_ns) AS first_ns, arg_min(end_ns, start_ns) AS first_end_ns
    FROM _host_tree
    SEMI JOIN (FROM slow WHERE category = 'cpu_op' AND _is_aten(name)) USING (trace_id, name)
    SEMI JOIN (SELECT trace_id, op_name AS name FROM gpu_events_v1 WHERE kind = 'compute')
        USING (trace_id, name)
    GROUP BY run, rank, trace_id, name
    HAVING
        count(*) > 1 AND first_end_ns - first_ns >= 10 * _least_stall_ns()
        AND first_end_ns - first_ns >= 50 * quantile_disc(end_ns - start_ns, 0.5)
),

suspects AS (FROM calls UNION ALL FROM operators),

cover AS NOT MATERIALIZED (FROM _gpu_cover)

SELECT * EXCLUDE (within_ns, first_piece, last_piece)
FROM _with_cover('suspects', 'cover')
WHERE 2 * within_ns < end_ns - start_ns;
