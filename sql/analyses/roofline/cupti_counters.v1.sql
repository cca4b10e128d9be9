-- summary: The hardware counters of each kernel, with the operators that launched it.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, event_id
-- caveat: Counter ranges carry no id and no true time, so they are paired with runtime and driver
--   launches by order. Where the two counts differ, counters are given without operators.
-- caveat: `flops` counts scalar instructions and misses tensor cores.
-- empty: No counters were recorded. Profile with `experimental_config=_ExperimentalConfig(
--   profiler_metrics=[...], profiler_measure_per_kernel=True)`.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The counter range's row in `events`.
-- column: name VARCHAR Kernel name.
-- column: launch_id BIGINT `event_id` of the launch.
-- column: step BIGINT The launch's step.
-- column: op_name VARCHAR The innermost operator around the launch.
-- column: outer_op_name VARCHAR The outermost.
-- column: op_stack VARCHAR[] All of them, outermost first.
-- column: flops DOUBLE Adds and multiplies, with fused ones counted twice; NULL if not measured.
-- column: counters MAP(VARCHAR,DOUBLE) Each counter's value.
WITH RECURSIVE ranges AS MATERIALIZED (
    SELECT
        run, rank, trace_id, event_id, name,
        list_filter(
            map_entries(try_cast(args AS MAP(VARCHAR, DOUBLE))), lambda e: e.value IS NOT NULL
        ) AS readings,
        row_number() OVER (PARTITION BY trace_id ORDER BY start_ns, event_id) AS position,
        count(*) OVER (PARTITION BY trace_id) AS total
    FROM events
    WHERE category = 'cuda_profiler_range'
),

spans AS MATERIALIZED (
    SELECT trace_id, event_id, parent_id, category, name, start_ns
    FROM _host_tree
    SEMI JOIN ranges USING (trace_id)
),

launching AS (
    SELECT * FROM spans
    WHERE _is_api_call(category) AND _is_kernel_launch(name)
),

-- A driver launch inside a runtime launch is the same kernel.
numbered AS (
    SELECT
        l.trace_id, l.event_id AS launch_id, l.parent_id, l.start_ns AS step_at_ns,
        row_number() OVER (PARTITION BY l.trace_id ORDER BY l.start_ns, l.event_id) AS position,
        count(*) OVER (PARTITION BY l.trace_id) AS total
    FROM launching AS l
    ANTI JOIN launching AS outside
        ON l.trace_id = outside.trace_id AND l.parent_id = outside.event_id
),

ascent AS (
    SELECT trace_id, launch_id, parent_id, []::VARCHAR[] AS op_stack FROM numbered
    UNION ALL
    SELECT
        a.trace_id, a.launch_id, s.parent_id,
        if(s.category = 'cpu_op', list_prepend(s.name, a.op_stack), a.op_stack)
    FROM ascent AS a
    INNER JOIN spans AS s ON a.trace_id = s.trace_id AND a.parent_id = s.event_id
),

step_spans AS (SELECT * FROM _step_spans)

SELECT
    r.run, r.rank, r.trace_id, r.event_id, r.name, l.launch_id, l.step,
    a.op_stack[-1] AS op_name,
    a.op_stack[1] AS outer_op_name,
    a.op_stack,
    list_sum(list_transform(r.readings, lambda e: e.value * CASE
        regexp_extract(e.key, '^smsp__sass_thread_inst_executed_op_[fhd](\w+)_pred_on\.sum$', 1)
        WHEN 'add' THEN 1 WHEN 'mul' THEN 1 WHEN 'fma' THEN 2
    END)) AS flops,
    map_from_entries(r.readings) AS counters
FROM ranges AS r
LEFT JOIN _with_step('numbered', 'step_spans') AS l USING (trace_id, position, total)
LEFT JOIN (SELECT * FROM ascent WHERE parent_id IS NULL) AS a
    ON l.trace_id = a.trace_id AND l.launch_id = a.launch_id
ORDER BY r.run, r.rank, r.trace_id, r.position;
