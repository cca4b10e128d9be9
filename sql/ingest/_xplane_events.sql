-- summary: One GPU's part of an XSpace, in the categories and arguments that the shared models read.

-- `grid:1280,1,1` in a kernel's details.
CREATE MACRO _detail(details, key) AS nullif(regexp_extract(details, '\b' || key || ':(\S+)', 1), '');

CREATE MACRO _detail_list(details, key) AS try_cast(string_split(_detail(details, key), ',') AS BIGINT[]);

CREATE MACRO _memory_kind(details, key) AS upper(left(_detail(details, key), 1)) || _detail(details, key)[2:];

CREATE MACRO _xplane_events(spans, homes, work, transfers, trace, own_device, own_pid, is_first) AS TABLE
WITH own_work AS MATERIALIZED (
    SELECT
        w.*, x.message_bytes, x.buffer_bytes, x.group_size, x.process_group,
        CASE WHEN module IS NOT NULL THEN dense_rank() OVER (ORDER BY module, w.facts.program_id) END AS module_id,
        -- A collective can launch kernels that only pack its operands, or wait.
        CASE
            WHEN contains(w.name, 'Barrier') THEN NULL
            WHEN contains(w.name, 'ccl') OR (w.facts.hlo_op IS NOT NULL AND _is_library_kernel(w.name))
                THEN coalesce(x.collective, _hlo_collective(w.facts.hlo_op), _operation(w.name))
        END AS collective
    FROM query_table(work) AS w
    LEFT JOIN query_table(transfers) AS x
        ON w.device = x.device AND w.facts.program_id = x.program_id AND w.facts.hlo_op = x.hlo_op
    WHERE w.owner = own_device
),

executions AS (
    SELECT
        module_id, min(facts.hlo_module) AS name, min(facts.program_id) AS program_id, min(call_id) AS call_id,
        coalesce(min(caller), 0) AS caller, min(start_ns) AS start_ns, max(end_ns) AS end_ns
    FROM own_work
    WHERE module_id IS NOT NULL
    GROUP BY module_id
),

lines AS (
    SELECT line, bool_or(device = own_device) AS is_own, min(caller) FILTER (device = own_device) AS caller
    FROM (SELECT device, caller, unnest([line, runner]) AS line FROM query_table(homes))
    GROUP BY line
),

-- Every GPU has the threads that call JAX. What belongs to none goes to the first.
host AS MATERIALIZED (
    SELECT s.*, coalesce(l.caller, s.line) AS tid
    FROM query_table(spans) AS s
    LEFT JOIN lines AS l USING (line)
    LEFT JOIN (
        SELECT launch_id, bool_or(owner = own_device) AS is_own FROM query_table(work) GROUP BY ALL
    ) AS launch ON s.event_id = launch.launch_id
    WHERE s.device IS NULL AND coalesce(launch.is_own, is_on_caller OR coalesce(l.is_own, is_first))
),

on_host AS (
    SELECT
        0 AS layer, h.event_id AS id, tid, category, h.name, h.start_ns, h.end_ns, correlation,
        nullif(json_merge_patch(stats, json_object(
            'line', nullif(line, tid), 'xla_module', e.module_id, 'range', if(category = 'xla_compile', h.event_id, NULL)
        ))::VARCHAR, '{}') AS args
    FROM host AS h
    LEFT JOIN (SELECT call_id, min(module_id) AS module_id FROM executions GROUP BY ALL) AS e ON h.event_id = e.call_id
    UNION ALL BY NAME
    -- The profiler records the operation around a launch as a property of its kernels.
    SELECT -1 AS layer, h.event_id AS id, tid, w.name, start_ns, end_ns, 'cpu_op' AS category, w.args
    FROM host AS h
    INNER JOIN (
        SELECT launch_id, min(facts.hlo_op) AS name, json_object('source_op', min(facts.name)) AS args
        FROM own_work
        WHERE facts.hlo_op IS NOT NULL
        GROUP BY launch_id
    ) AS w ON h.event_id = w.launch_id
),

on_device AS (
    SELECT
        1 AS layer, module_id AS id, 'gpu_user_annotation' AS category, 0 AS stream, name, start_ns, end_ns,
        own_device AS device,
        json_object('xla_module', module_id, 'program_id', program_id, 'host_pid', own_pid, 'host_tid', caller) AS args
    FROM executions
    UNION ALL BY NAME
    SELECT
        2 AS layer, event_id AS id, category, line AS stream, start_ns, end_ns, correlation, device,
        name || coalesce(
            ' (' || _memory_kind(facts.memcpy_details, 'kind_src')
            || ' -> ' || _memory_kind(facts.memcpy_details, 'kind_dst') || ')', ''
        ) AS name,
        json_merge_patch(stats, json_object(
            'xla_module', module_id, 'source_op', facts.name,
            'grid', _detail_list(facts.kernel_details, 'grid'), 'block', _detail_list(facts.kernel_details, 'block'),
            'bytes', try_cast(coalesce(_detail(facts.memcpy_details, 'size'), _detail(facts.memset_details, 'num_bytes')) AS BIGINT)
        ), if(collective IS NULL, '{}', json_object(
            'Collective name', collective, 'Message bytes', buffer_bytes, 'message_bytes', message_bytes,
            'Group size', group_size, 'Process Group Name', process_group
        ))) AS args
    FROM own_work
),

threads AS (
    SELECT
        3 AS layer, line AS id, 'M' AS phase, 'thread_name' AS name, line AS tid,
        json_object('name', min(line_name)) AS args
    FROM host
    WHERE line = tid
    GROUP BY line
)

SELECT
    trace AS trace_id,
    row_number() OVER (ORDER BY layer, id) - 1 AS event_id,
    coalesce(phase, 'X') AS phase, category, name,
    coalesce(device::VARCHAR, own_pid) AS pid,
    coalesce(stream, tid) AS tid,
    start_ns, end_ns, end_ns - start_ns AS duration_ns, correlation, NULL AS external_id,
    device, stream, NULL AS flow_id, NULL AS binding, args
FROM (FROM on_host UNION ALL BY NAME FROM on_device UNION ALL BY NAME FROM threads)
ORDER BY event_id;
