-- summary: `cupti_counters` in HTA's columns, but for the counters, which stay in one map.
SELECT
    e.* EXCLUDE (trace_id) REPLACE (coalesce(c.step, -1) AS iteration),
    -- HTA's call-tree columns, which say nothing about a counter range.
    -1 AS depth, -1 AS height, -1 AS parent, 0 AS num_kernels, 0::DOUBLE AS kernel_dur_sum,
    0::DOUBLE AS kernel_span, -1::DOUBLE AS first_kernel_start, -1::DOUBLE AS last_kernel_end,
    coalesce(c.launch_id, -1) AS index_runtime,
    coalesce(c.op_stack, []) AS op_stack,
    c.outer_op_name AS top_level_op,
    c.op_name AS bottom_level_op,
    c.counters
FROM cupti_counters_v1 AS c
INNER JOIN _hta_events AS e ON c.trace_id = e.trace_id AND c.event_id = e."index"
ORDER BY e.run, e.rank, e.ts, e."index";
