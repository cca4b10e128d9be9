-- summary: Each rank's own work, which waiting is not, by the node that it leads to.
-- scope: rank
-- stored: bulky
-- grain: run, trace_id, node, label_id, nth, label
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL outside every step.
-- column: node BIGINT The node of the dependency graph that it leads to.
-- column: part VARCHAR `kernels`; `launching`, the host code that drives them; `host`, other
--   labelled work; `pause`; `compiling`; or a collective's `transfer`.
-- column: kind VARCHAR `kernels`, `annotation`, `operator`, `untraced`, `gc` or `gap`.
-- column: label VARCHAR A kernel's name, else an `_interruption`, an annotation or an operator.
-- column: label_id BIGINT What is compared between ranks. Labels that differ only in digits or
--   addresses share it, as the variants of a kernel for different sizes do.
-- column: nth BIGINT Which occurrence of it in the step, for `kernels` and `host`.
-- column: work_ns BIGINT Time that it takes by itself, without waiting.
WITH sites AS MATERIALIZED (FROM _work_sites),

spans AS (
    SELECT
        trace_id, event_id, hash(name, op_name, annotation, is_marker) AS site,
        coalesce(annotation_id, op_id, event_id) AS occurrence
    FROM _host_context
),

pieces AS MATERIALIZED (
    SELECT
        p.run, p.rank, p.trace_id, p.node, kind, hash(label) AS label_key,
        -- Code that drives a GPU goes from one call to the next in microseconds.
        if(sites.part = 'launching' AND p.end_ns - p.start_ns >= _least_stall_ns(), 'pause', sites.part) AS part,
        if(sites.part = 'host', spans.occurrence, NULL) AS occurrence,
        sum(p.end_ns - p.start_ns)::BIGINT AS work_ns,
        arg_max(p.start_ns, p.end_ns - p.start_ns) AS at_ns
    FROM _host_pieces AS p
    LEFT JOIN spans USING (trace_id, event_id)
    INNER JOIN _few('sites') AS sites
        ON p.trace_id = sites.trace_id AND coalesce(spans.site, hash(NULL, NULL, NULL, true)) = sites.site
    LEFT JOIN _side_points AS side ON p.trace_id = side.trace_id AND p.node = side.node
    WHERE NOT p.is_waiting AND NOT (may_idle AND side.node IS NOT NULL)
    GROUP BY ALL
),

-- Where hardly anything is labelled, what is untraced is the work and no pause in it.
unlabelled AS (
    SELECT trace_id
    FROM pieces
    ANTI JOIN (SELECT DISTINCT trace_id FROM _activities WHERE kind = 'compute') USING (trace_id)
    GROUP BY trace_id
    HAVING 4 * sum(if(part = 'pause', 0, work_ns)) < sum(work_ns)
),

on_host AS (
    SELECT
        * REPLACE (if(kind = 'untraced' AND trace_id IN (FROM unlabelled), 'host', part) AS part),
        at_ns AS step_at_ns
    FROM pieces
),

step_spans AS (FROM _tiled_spans),

work AS (
    FROM _with_step('on_host', 'step_spans')
    UNION ALL BY NAME
    SELECT
        run, rank, trace_id, step, _node(event_id, 'end') AS node, 'kernels' AS part, 'kernels' AS kind,
        hash(coalesce(name, '')) AS label_key, event_id AS occurrence, end_ns - start_ns AS work_ns, start_ns AS at_ns
    FROM _activities
    WHERE kind <> 'comm'
    UNION ALL BY NAME
    SELECT
        run, rank, trace_id, step, node, 'pause' AS part, 'gap' AS kind, hash('gaps on the GPU') AS label_key,
        start_ns - greatest(ready_ns, released_ns) AS work_ns
    FROM (SELECT *, _node(event_id, 'start') AS node FROM _gpu_gaps)
    LEFT JOIN (SELECT DISTINCT trace_id, node, end_ns AS released_ns FROM _barriers) USING (trace_id, node)
    UNION ALL BY NAME
    SELECT
        run, rank, trace_id, step, _node(event_id, 'end') AS node, 'transfer' AS part, 'kernels' AS kind,
        hash(op) AS label_key, hash(size_bytes, group_size) AS variant, end_ns - released_ns AS work_ns
    FROM _arrivals
    WHERE members_seen = group_size AND peer IS NULL
),

labels AS MATERIALIZED (
    SELECT label, hash(label) AS label_key, regexp_replace(label, '0x[0-9a-f]+|\d+', '', 'g') AS stem
    FROM (
        SELECT label FROM sites
        UNION
        SELECT coalesce(name, '') FROM _span_names WHERE _is_gpu_work(category)
        UNION
        SELECT op FROM _arrivals
        UNION
        SELECT 'gaps on the GPU'
    )
),

named AS MATERIALIZED (
    SELECT * EXCLUDE (label, stem, variant), (hash(part, kind, stem, variant) >> 1)::BIGINT AS label_id
    FROM work
    INNER JOIN _few('labels') USING (label_key)
    WHERE work_ns > 0 AND step IS NOT NULL
),

numbered AS (
    SELECT *, dense_rank() OVER (PARTITION BY trace_id, step, label_id ORDER BY began_ns, occurrence) AS nth
    FROM (
        SELECT *, min(at_ns) OVER (PARTITION BY trace_id, occurrence) AS began_ns
        FROM named
        WHERE part = 'host' AND occurrence IS NOT NULL
        UNION ALL
        SELECT *, at_ns FROM named WHERE part = 'kernels'
    )
    UNION ALL
    SELECT *, NULL, 1 FROM named WHERE occurrence IS NULL
)

SELECT run, rank, trace_id, step, node, part, kind, label, label_id, nth, work_ns
FROM numbered
INNER JOIN _few('labels') USING (label_key);
