-- summary: Giving the events of an Ascend trace the categories and links that the shared models read.
CREATE MACRO _ascend_processes(staged) AS TABLE
SELECT
    pid,
    max(args ->> 'labels') FILTER (name = 'process_labels') AS label,
    _ascend_part(max(args ->> 'name') FILTER (name = 'process_name'), label) AS part,
    coalesce(try_cast(regexp_extract(label, '\d+') AS INTEGER), 0) AS npu
FROM query_table(staged)
WHERE phase = 'M' AND name IN ('process_name', 'process_labels')
GROUP BY pid;

-- A flow leads from the start of an operator to each of its tasks. The launch is the library's
-- call that starts there, or else the next hand-over to the task queue.
CREATE MACRO _ascend_links(staged) AS TABLE
WITH flows AS (FROM query_table(staged) WHERE category = 'async_npu'),

spans AS (FROM query_table(staged) WHERE phase = 'X' AND end_ns IS NOT NULL),

calls AS (
    SELECT pid, tid, start_ns, arg_min(event_id, (end_ns, event_id)) AS launch_id
    FROM spans
    WHERE
        category = 'enqueue'
        OR (NOT contains(name, '::') AND (pid, tid, start_ns) IN (SELECT pid, tid, start_ns FROM flows))
    GROUP BY ALL
),

linked AS (
    SELECT task.event_id, min(c.launch_id) AS launch_id
    FROM (FROM flows WHERE phase = 's') AS s
    ASOF INNER JOIN calls AS c ON s.pid = c.pid AND s.tid = c.tid AND s.start_ns <= c.start_ns
    INNER JOIN (FROM flows WHERE phase = 'f') AS f ON s.flow_id = f.flow_id
    INNER JOIN spans AS task ON f.pid = task.pid AND f.tid = task.tid AND f.start_ns = task.start_ns
    GROUP BY task.event_id
)

SELECT event_id, launch_id FROM linked
UNION
SELECT launch_id, launch_id FROM linked;

CREATE MACRO _ascend_groups(staged) AS TABLE
SELECT pid, tid, max(_ascend_group(args ->> 'name')) AS process_group
FROM query_table(staged)
WHERE phase = 'M' AND name = 'thread_name'
GROUP BY pid, tid;

-- What HCCL states, under the keys that PyTorch uses. Its count is of one member's part where the buffer is
-- split, and says nothing of an all-to-all's.
CREATE MACRO _hccl_facts(name, args, process_group) AS
    json_object(
        'Collective name', name,
        'Process Group Name', process_group,
        'Group size', _hccl_number(args, 'rank_size'),
        'dtype', args ->> 'data_type',
        'In msg nelems', try(_hccl_number(args, 'count') * CASE
            WHEN regexp_matches(name, '(?i)scatter') THEN _hccl_number(args, 'rank_size')
            WHEN NOT regexp_matches(name, '(?i)alltoall|batch') THEN 1
        END)
    );

CREATE MACRO _ascend_events(part_, processes, groups, links, host_pid) AS TABLE
WITH judged AS (
    SELECT
        e.*, p.part, p.npu, l.launch_id, g.process_group,
        CASE
            WHEN phase <> 'X' THEN category
            WHEN p.part = 'tasks' THEN CASE
                WHEN _is_collective_task(name) AND has_collectives THEN 'device_summary'
                WHEN _is_ascend_copy(name) THEN 'gpu_memcpy'
                ELSE 'kernel'
            END
            WHEN p.part = 'collectives' AND _is_ascend_collective(name) THEN 'kernel'
            WHEN p.part IN ('collectives', 'summary') THEN 'device_summary'
            WHEN l.launch_id IS NOT NULL OR _is_ascend_runtime_call(name) THEN 'privateuse1_runtime'
            -- Labels are recorded as operators.
            WHEN category = 'cpu_op' AND (_is_optimizer_label(name) OR _clears_gradients(name)) THEN 'user_annotation'
            ELSE category
        END AS own_category,
        coalesce(_is_gpu_work(own_category), false) AS is_work
    FROM query_table(part_) AS e
    CROSS JOIN (SELECT bool_or(part = 'collectives') AS has_collectives FROM query_table(processes))
    LEFT JOIN query_table(processes) AS p USING (pid)
    LEFT JOIN query_table(groups) AS g USING (pid, tid)
    LEFT JOIN query_table(links) AS l USING (event_id)
)

SELECT
    * EXCLUDE (part, npu, launch_id, own_category, is_work, process_group) REPLACE (
        if(is_work AND part = 'collectives', json_merge_patch(coalesce(args, '{}'), _hccl_facts(name, args, process_group)), args)::VARCHAR
            AS args,
        own_category AS category,
        -- CANN's calls run on the threads of the Python process.
        if(part = 'runtime' AND phase <> 'M', coalesce(host_pid, pid), pid) AS pid,
        launch_id AS correlation,
        if(is_work, npu, NULL) AS device,
        -- A group's track is no stream, and must not share a number with one.
        if(is_work, try_cast(tid AS BIGINT) + if(part = 'collectives', 100000, 0), NULL) AS stream
    )
FROM judged
ORDER BY event_id;
