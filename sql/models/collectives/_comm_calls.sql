-- summary: Each communication call, and the spans that describe it. A batch of sends and receives
--   is one kernel without arguments: the records just before its label are its calls. In PyTorch 2.16 it has one
--   record, and its calls are the operators before that. The first takes the kernel's `event_id`, and the others keep their own.
-- scope: rank
-- grain: run, trace_id, event_id
WITH launched AS MATERIALIZED (
    SELECT
        a.*, launch.parent_id AS label_id, context.op_id AS record_id,
        a.is_on_host AND (a.trace_id, a.launch_thread) IN (SELECT trace_id, thread FROM _background_threads) IS true AS is_background
    FROM _activities AS a
    LEFT JOIN _host_tree AS launch ON a.trace_id = launch.trace_id AND a.launch_id = launch.event_id
    LEFT JOIN _host_context AS context
        ON a.trace_id = context.trace_id AND a.launch_id = context.event_id
    WHERE a.kind = 'comm'
),

labels AS MATERIALIZED (
    SELECT trace_id, thread, event_id, start_ns FROM _host_tree WHERE _is_batch_label(name)
),

requests AS MATERIALIZED (
    SELECT trace_id, thread, event_id, start_ns, name FROM _host_tree WHERE _is_transfer_request(name)
),

records AS MATERIALIZED (
    SELECT t.trace_id, t.thread, t.event_id, t.start_ns, t.parent_id, e.args ->> 'Collective name' AS called
    FROM (
        FROM _host_tree SEMI JOIN (FROM labels UNION ALL BY NAME FROM requests) USING (trace_id, thread) WHERE _is_comm_record(name)
    ) AS t
    INNER JOIN events AS e USING (trace_id, event_id)
    WHERE _is_comm_record(e.name)
),

members AS (
    SELECT trace_id, thread, event_id, start_ns, called, false AS is_request FROM records WHERE called IN ('send', 'recv')
    UNION ALL
    SELECT *, true FROM requests ANTI JOIN (SELECT trace_id, parent_id AS event_id FROM records) USING (trace_id, event_id)
),

batches AS (
    SELECT *, false AS is_request FROM labels
    UNION ALL
    SELECT trace_id, thread, event_id, start_ns, true FROM records WHERE _is_batch_record(called)
),

batched AS MATERIALIZED (
    SELECT
        m.trace_id, b.event_id AS batch_id, m.event_id AS member_id, m.is_request,
        row_number() OVER (PARTITION BY m.trace_id, b.event_id ORDER BY m.start_ns, m.event_id) AS place,
        count(*) OVER (PARTITION BY m.trace_id, b.event_id, called) AS like_calls
    FROM (FROM members ANTI JOIN (SELECT trace_id, record_id AS event_id FROM launched) USING (trace_id, event_id)) AS m
    ASOF INNER JOIN batches AS b
        ON m.trace_id = b.trace_id AND m.thread = b.thread AND m.is_request = b.is_request AND m.start_ns <= b.start_ns
),

placed AS (
    SELECT l.*, coalesce(b.batch_id, label_id) AS batch_id
    FROM launched AS l
    LEFT JOIN (FROM batched WHERE place = 1) AS b ON l.trace_id = b.trace_id AND l.record_id = b.batch_id
),

calls AS (
    SELECT
        l.* EXCLUDE (batch_id) REPLACE (
            if(place > 1, member_id, l.event_id) AS event_id, if(NOT is_request, member_id, record_id) AS record_id
        ),
        if(is_request, member_id, NULL) AS request_id,
        l.event_id AS activity_id,
        coalesce(place, 1) AS place,
        member_id IS NOT NULL AS is_batched,
        is_request IS true AS shares_record,
        like_calls
    FROM placed AS l
    LEFT JOIN batched USING (trace_id, batch_id)
    -- NCCL can split a batch into several kernels.
    QUALIFY row_number() OVER (PARTITION BY trace_id, coalesce(member_id, l.event_id) ORDER BY end_ns DESC, l.event_id) = 1
)

-- The operator that asked for it is the record's parent, or with gloo stands for the record.
SELECT c.* REPLACE (coalesce(request_id, if(c.is_on_host, record_id, record.parent_id)) AS request_id)
FROM calls AS c
LEFT JOIN _host_tree AS record ON c.trace_id = record.trace_id AND c.record_id = record.event_id;
