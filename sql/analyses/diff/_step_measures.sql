-- summary: Everything that `diff` compares, for each rank and typical step of one run. The section
--   `work` has the names of `critical_path`, with all their time, on the path or off it.
-- scope: run
-- stored: yes
-- grain: run, section, rank, name, plain_name, capture, step
-- column: run VARCHAR Run name.
-- column: section VARCHAR As in `diff`.
-- column: rank INTEGER Global rank.
-- column: name VARCHAR What is compared.
-- column: plain_name VARCHAR For the host's `work` and `critical_path`, its name without labels and stacks.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: calls BIGINT Number of calls.
-- column: total_ns BIGINT Summed time.
WITH on_path AS (
    SELECT p.*, offset_ns
    FROM _path_segments AS p
    SEMI JOIN _asked_steps USING (run, capture, step)
    INNER JOIN _aligned_traces USING (trace_id)
),

measures AS (
    SELECT trace_id, event_id, step, 'kind' AS section, kind AS name, duration_ns FROM _gpu_work
    UNION ALL
    SELECT trace_id, event_id, step, 'kernel', name, duration_ns FROM _gpu_work WHERE kind <> 'comm'
    UNION ALL
    SELECT trace_id, event_id, step, 'family', family, duration_ns
    FROM _gpu_work
    INNER JOIN _gpu_families USING (trace_id, event_id)
    WHERE kind <> 'sync'
    UNION ALL
    SELECT trace_id, event_id, step, 'gpu_operator', op_name, end_ns - start_ns
    FROM _operator_work
    WHERE kind <> 'comm' AND step IS NOT NULL
    UNION ALL
    SELECT trace_id, event_id, step, 'gpu_operator', op_name, duration_ns
    FROM gpu_events_v1
    WHERE kind IN ('compute', 'memory') AND step IS NULL AND op_name IS NOT NULL
    UNION ALL
    SELECT trace_id, event_id, step, if(category = 'cpu_op', 'host_operator', 'annotation'), name,
        if(category = 'cpu_op', self_ns, duration_ns)
    FROM host_events_v1
    ANTI JOIN _marker_spans USING (trace_id, event_id)
    WHERE category = 'cpu_op' OR (category = 'user_annotation' AND _is_user_label(name))
    UNION ALL
    -- Transfers where they are known, so that waiting does not pass for a slower network.
    SELECT
        trace_id, event_id, c.step, 'collective',
        concat(c.op, ' of ' || c.size_bytes || ' bytes', ' in group ' || c.process_group)
        || if(a.members_seen = a.group_size, '', ', waiting included'),
        coalesce(a.end_ns - a.released_ns, c.end_ns - c.start_ns)
    FROM _comm_events AS c
    LEFT JOIN _arrivals AS a USING (trace_id, event_id)
    UNION ALL BY NAME
    SELECT trace_id, event_id, step, 'work' AS section, name, plain_name, work_ns AS duration_ns FROM _named_work
),

totals AS MATERIALIZED (
    SELECT run, section, rank, name, plain_name, capture, job_step AS step, count(*) AS calls, sum(duration_ns) AS total_ns
    FROM (SELECT m.* REPLACE (coalesce(step, later_step) AS step) FROM measures AS m LEFT JOIN _between_markers USING (trace_id, event_id))
    INNER JOIN _asked_spans USING (trace_id, step)
    GROUP BY ALL
    UNION ALL
    SELECT
        run, 'critical_path', rank,
        CASE
            WHEN bound_by IN ('launch', 'gap') THEN '(GPU ' || bound_by || ')'
            WHEN bound_by = 'communication' THEN '(communication)'
            WHEN bound_by <> 'host' AND bound_by <> 'untraced' THEN _gpu_name(op_name, p.name)
            ELSE _host_name(if(p.start_ns + offset_ns < l.end_ns, l.name, NULL), annotation, op_name, p.name)
        END,
        if(bound_by IN ('host', 'untraced'), _plain_name(if(p.start_ns + offset_ns < l.end_ns, l.name, NULL), op_name), NULL),
        capture, step, NULL, sum(p.duration_ns)
    FROM on_path AS p
    ASOF LEFT JOIN (SELECT trace_id, name, start_ns, end_ns FROM _loading_spans) AS l
        ON p.trace_id = l.trace_id AND p.start_ns + offset_ns >= l.start_ns
    GROUP BY ALL
),

labels AS (
    SELECT
        name AS label, min(step) AS step, count(DISTINCT (capture, step)) AS steps,
        list_sum(regexp_extract_all(name, '\d{1,18}')::BIGINT[]) AS number
    FROM totals
    WHERE section = 'annotation'
    GROUP BY name
),

-- Labels that count the steps, as `forward_17` does.
numbered AS (
    SELECT label
    FROM labels
    WINDOW alike AS (PARTITION BY _without_numbers(label))
    QUALIFY max(steps) OVER alike = 1 AND count(DISTINCT step) OVER alike >= 3 AND corr(number, step) OVER alike BETWEEN 0.999 AND 1.001
)

SELECT
    run, section, rank, coalesce(_without_numbers(label), name) AS name, plain_name, capture, step,
    sum(calls)::BIGINT AS calls, sum(total_ns)::BIGINT AS total_ns
FROM totals
LEFT JOIN numbered ON name = label
GROUP BY ALL;
