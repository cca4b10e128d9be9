-- summary: Each rank's own work, which waiting is not, by the node that it leads to. `label` is
--   what to compare between ranks: a kernel's name, else an annotation, else an operator.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, node, kind, label
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: node BIGINT A node of the dependency graph.
-- column: kind VARCHAR `kernels`, `annotation`, `operator` or `untraced`.
-- column: label VARCHAR What is compared between ranks.
-- column: work_ns BIGINT Time that it takes by itself, without waiting.
-- column: step BIGINT Step number; NULL outside every step.
WITH labelled AS (
    SELECT
        p.run, p.rank, p.trace_id, p.node,
        CASE
            WHEN c.annotation IS NOT NULL THEN 'annotation'
            WHEN c.is_marker IS NOT false THEN 'untraced'
            ELSE 'operator'
        END AS kind,
        if(kind = 'untraced', 'untraced host time', coalesce(c.annotation, c.op_name, c.name, ''))
            AS label,
        sum(p.end_ns - p.start_ns)::BIGINT AS work_ns,
        arg_max(p.start_ns, p.end_ns - p.start_ns) AS step_at_ns
    FROM _host_pieces AS p
    LEFT JOIN _host_context AS c USING (trace_id, event_id)
    WHERE NOT p.is_waiting
    GROUP BY ALL
),

step_spans AS (SELECT * FROM _step_spans)

SELECT * FROM _with_step('labelled', 'step_spans')
UNION ALL
SELECT run, rank, trace_id, _node(event_id, 'end'), 'kernels', coalesce(name, ''), end_ns - start_ns, step
FROM _activities
WHERE kind <> 'comm';
