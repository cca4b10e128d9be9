-- summary: From the modules and thunks of one nsys-jax process to rows of `events`.

-- Executions that own a thunk. A last one with unusually few operations was probably cut short.
CREATE MACRO _xla_module_runs(ranges, thunks, programs, compiles) AS TABLE
WITH owning AS (
    SELECT module_id AS id, program, program_id, count(*) AS thunks
    FROM query_table(thunks)
    GROUP BY ALL
)

SELECT
    id, slot, tid, o.program, program_id, fingerprint, start_ns, end_ns, host_start_ns, host_end_ns,
    coalesce(program_id IN (SELECT program_id FROM query_table(compiles)), false) AS is_compiled,
    coalesce(gpu_ops, o.thunks) AS operations,
    coalesce(
        program_id IS NOT NULL AND lead(id) OVER in_order IS NULL
        AND operations < avg(operations) OVER earlier - stddev_pop(operations) OVER earlier,
        false
    ) AS is_cut
FROM query_table(ranges)
INNER JOIN owning AS o USING (id)
LEFT JOIN query_table(programs) USING (program_id)
WINDOW
    in_order AS (PARTITION BY slot, program_id ORDER BY id),
    earlier AS (in_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);

-- One device's trace, in the categories and arguments that the shared models read.
CREATE MACRO _xla_events(
    modules, thunks, transfers, calls, programs, compiles, trace, own_slot, own_device, own_pid, is_first
) AS TABLE
WITH executions AS (FROM query_table(modules) WHERE slot = own_slot AND NOT is_cut),

described AS MATERIALIZED (
    SELECT
        t.*, x.message_bytes, x.buffer_bytes, x.group_size, x.members, c.target,
        coalesce(x.collective, CASE WHEN dumped.program_id IS NULL THEN
            nullif(regexp_extract(
                t.hlo_op,
                '^(all-(reduce|gather|to-all)|reduce-scatter|collective-(broadcast|permute))'
            ), '')
        END) AS transfer,
        CASE WHEN x.is_offload THEN 2 WHEN transfer IS NOT NULL THEN 1 ELSE 0 END AS stream,
        coalesce(x.process_group, 'unknown') AS process_group
    FROM query_table(thunks) AS t
    LEFT JOIN query_table(transfers) AS x USING (slot, program_id, hlo_op)
    LEFT JOIN query_table(calls) AS c USING (program_id, hlo_op)
    LEFT JOIN query_table(programs) AS dumped ON t.program_id = dumped.program_id
    WHERE t.module_id IN (SELECT id FROM executions)
),

on_host AS (
    SELECT
        'cpu_op' AS category, 1 AS layer, id, tid, program AS name,
        host_start_ns AS start_ns, host_end_ns AS end_ns, json_object('xla_module', id) AS args
    FROM executions
    WHERE host_end_ns IS NOT NULL
    UNION ALL BY NAME
    SELECT
        'cuda_runtime' AS category, 2 AS layer, id, tid, 'XlaThunk' AS name, id AS correlation,
        host_start_ns AS start_ns, host_end_ns AS end_ns, json_object('correlation', id) AS args
    FROM described
    WHERE host_end_ns IS NOT NULL
    UNION ALL BY NAME
    SELECT
        'xla_compile' AS category, -1 AS layer, id, tid, name, start_ns, end_ns,
        json_object(
            'range', id, 'parent', parent_id, 'launcher', launcher_id, 'program', program,
            'program_id', program_id, 'is_autotuning', is_autotuning
        ) AS args
    FROM query_table(compiles)
    WHERE is_first
),

on_device AS (
    SELECT
        'gpu_user_annotation' AS category, 3 AS layer, id, 0 AS stream, program AS name,
        start_ns, end_ns,
        json_object(
            'xla_module', id, 'program_id', program_id, 'fingerprint', fingerprint,
            'is_compiled', is_compiled, 'host_pid', own_pid, 'host_tid', tid
        ) AS args
    FROM executions
    UNION ALL BY NAME
    SELECT
        if(stream = 2, 'gpu_memcpy', 'kernel') AS category, 4 AS layer, id, stream,
        if(stream = 1, 'nccl:', '') || hlo_op AS name,
        id AS correlation, start_ns, end_ns,
        json_object(
            'correlation', id, 'xla_module', module_id, 'hlo_op', hlo_op, 'source_op', source_op
        ) AS own_args,
        CASE WHEN stream > 0 THEN json_object(
            'Collective name', transfer, 'Message bytes', buffer_bytes, 'Group size', group_size,
            'message_bytes', message_bytes, 'bytes', if(stream = 2, buffer_bytes, NULL),
            'Process Group Name', if(stream = 1, process_group, NULL),
            'Process Group Ranks', members,
            'Seq', row_number() OVER (PARTITION BY stream, process_group ORDER BY id)
        ) END AS transfer_args,
        CASE
            WHEN stream > 0 THEN json_merge_patch(own_args, transfer_args)
            WHEN target IS NOT NULL THEN json_merge_patch(own_args, json_object('custom_call_target', target))
            ELSE own_args
        END AS args
    FROM described
)

SELECT
    trace AS trace_id,
    row_number() OVER (ORDER BY layer, id) - 1 AS event_id,
    'X' AS phase, category, name,
    if(stream IS NULL, own_pid, own_device) AS pid,
    coalesce(stream, tid) AS tid,
    start_ns, end_ns, end_ns - start_ns AS duration_ns, correlation, NULL AS external_id,
    if(stream IS NULL, NULL, own_device) AS device,
    stream, NULL AS flow_id, NULL AS binding, args
FROM (FROM on_host UNION ALL BY NAME FROM on_device)
ORDER BY event_id;
