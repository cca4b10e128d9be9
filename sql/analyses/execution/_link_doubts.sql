-- summary: Why a linked graph's times may not be those of its execution trace.
-- scope: rank
-- requires: execution
-- grain: run, execution_id, doubt
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: execution_id VARCHAR The execution trace.
-- column: doubt VARCHAR In words.
WITH shapes AS (
    SELECT
        execution_id,
        count(*) FILTER ((n.inputs -> '$.shapes[0]') <> (e.args -> '$."Input Dims"[0]')) AS differing
    FROM execution_links_v1 AS l
    INNER JOIN execution_nodes AS n ON l.execution_id = n.trace_id AND l.node_id = n.node_id
    INNER JOIN events AS e ON l.trace_id = e.trace_id AND l.event_id = e.event_id
    -- The two files write lists of tensors differently.
    WHERE method = 'thread_order' AND starts_with(n.inputs ->> '$.types[0]', 'Tensor')
    GROUP BY ALL
),

-- Time under no node is in no file. A GPU's work runs on through it.
timed AS (
    SELECT execution_id, event_id, start_ns, start_ns + duration_ns AS end_ns FROM execution_graph_v1 WHERE start_ns IS NOT NULL
),

reach AS (
    SELECT execution_id, max(end_ns) - min(start_ns) AS span_ns, span_ns - sum(covered_ns) AS uncovered_ns
    FROM _with_reach('timed', execution_id)
    GROUP BY execution_id
),

worded AS (
    SELECT
        run, rank, execution_id,
        unnest([
            if(
                differing > 0,
                'The two traces are of different steps, whose inputs differ in shape, so the times may not fit. '
                || 'Record both at once.', NULL
            ),
            if(
                linked_frac < 0.75,
                'Over a quarter of the operators are not in the linked profiler trace, and take no time. '
                || 'Record both traces over the same steps, in one cycle.', NULL
            ),
            if(
                4 * uncovered_ns > span_ns,
                'Over a quarter of the recorded time lies between operators, and no node has it. '
                || 'To keep it, wrap the step in record_function.', NULL
            )
        ]) AS doubt
    FROM execution_coverage_v1
    INNER JOIN reach USING (execution_id)
    LEFT JOIN shapes USING (execution_id)
)

FROM worded WHERE doubt IS NOT NULL;
