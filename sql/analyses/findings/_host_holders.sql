-- summary: How much of the host's time that no other cause explains each span's name holds, how
--   much of that which synchronisation exposes, and how many of the launches.
-- scope: run
-- requires: rows of _path_costs WHERE cause IN ('host_bound', 'blocking_sync') AND has_gpu
-- stored: yes
-- grain: run, name
-- column: run VARCHAR Run name.
-- column: name VARCHAR Name as recorded.
-- column: category VARCHAR As in `events`.
-- column: depth INTEGER Its least number of ancestors.
-- column: time_frac DOUBLE Its share of that time.
-- column: exposed_frac DOUBLE Its share of the time of `blocking_sync`.
-- column: launch_frac DOUBLE Its share of the launches.
-- column: remedy VARCHAR What to do, where its name tells.
WITH blamed AS MATERIALIZED (
    SELECT
        hash(run, rank, bound_by, annotation, op_name, name, source) AS part,
        sum(blamed_ns) / sum(time_ns + blamed_ns) AS blamed_frac
    FROM _path_costs
    GROUP BY ALL
    HAVING sum(blamed_ns) > 0
),

masses AS MATERIALIZED (
    SELECT
        run, trace_id, start_ns AS at_ns, if(cause = 'blocking_sync', 0, left_ns) AS time_ns,
        if(cause = 'blocking_sync', left_ns, 0) AS exposed_ns, 0 AS launches
    FROM (
        SELECT *, time_ns * (1 - coalesce(blamed_frac, 0)) AS left_ns
        FROM _host_causes
        LEFT JOIN blamed ON part = hash(run, rank, bound_by, annotation, op_name, name, source)
    )
    -- One stall would name a span that is short in the usual steps.
    ANTI JOIN (FROM _outlier_claims WHERE claimed_frac > 0.5) USING (run, capture, step, cause)
    WHERE cause IN ('host_bound', 'launch_bound', 'blocking_sync')
),

traces AS MATERIALIZED (SELECT DISTINCT trace_id FROM masses),

with_launches AS MATERIALIZED (
    FROM masses
    UNION ALL
    SELECT run, trace_id, launch_start_ns, 0, 0, 1
    FROM _gpu_work
    SEMI JOIN _few('traces') USING (trace_id)
    WHERE launch_id IS NOT NULL
),

totals AS MATERIALIZED (
    SELECT run, nullif(sum(time_ns), 0) AS all_ns, nullif(sum(exposed_ns), 0) AS all_exposed_ns, sum(launches) AS all_launches
    FROM with_launches
    GROUP BY run
),

-- A name that is shorter than this holds too little of either to be told.
bounds AS MATERIALIZED (
    SELECT run, min(if(cause = 'host_bound', all_ns / 5, all_exposed_ns / 2)) AS least_ns
    FROM (SELECT DISTINCT run, cause FROM _path_costs WHERE cause IN ('host_bound', 'blocking_sync'))
    INNER JOIN totals USING (run)
    GROUP BY run
),

spans AS NOT MATERIALIZED (
    -- The backward pass has no span of its own, so its nodes count as one.
    SELECT
        run, trace_id, event_id, category, start_ns, end_ns,
        if(_is_autograd_engine(name), 'the backward pass', name) AS name
    FROM _host_tree
    SEMI JOIN _few('traces') USING (trace_id)
    SEMI JOIN (FROM _host_threads WHERE is_main OR is_autograd) USING (trace_id, thread)
    ANTI JOIN _marker_spans USING (trace_id, event_id)
),

long_names AS (
    SELECT run, name
    FROM spans
    INNER JOIN _few('bounds') USING (run)
    GROUP BY run, name, category, least_ns
    HAVING sum(end_ns - start_ns) >= least_ns AND NOT (category = 'python_function' AND _is_plumbing_frame(name))
),

candidates AS (SELECT * FROM spans SEMI JOIN _few('long_names') USING (run, name)),

-- What a span holds is the running total at its end less that at its start.
marks AS (
    SELECT * FROM with_launches
    UNION ALL BY NAME
    SELECT
        run, trace_id, event_id, category, name,
        unnest([end_ns - covered_ns, end_ns]) AS at_ns, unnest([-1, 1]) AS sign
    FROM _with_reach('candidates', (trace_id, name))
),

running AS (
    SELECT
        *,
        sign * coalesce(sum(time_ns) OVER so_far, 0) AS held_ns,
        sign * coalesce(sum(exposed_ns) OVER so_far, 0) AS held_exposed_ns,
        sign * coalesce(sum(launches) OVER so_far, 0) AS held_launches
    FROM marks
    WINDOW so_far AS (PARTITION BY trace_id ORDER BY at_ns, sign IS NULL ROWS UNBOUNDED PRECEDING)
    QUALIFY sign IS NOT NULL
)

SELECT
    r.run, r.name, min(category) AS category,
    -- One node, or a label around them all, says more.
    if(r.name = 'the backward pass', 1000, min(depth)) AS depth,
    sum(held_ns) / any_value(all_ns) AS time_frac,
    sum(held_exposed_ns) / any_value(all_exposed_ns) AS exposed_frac,
    sum(held_launches) / nullif(any_value(all_launches), 0) AS launch_frac,
    _host_remedy(r.name, launch_frac, r.run IN (SELECT run FROM _span_names WHERE _updates_one_tensor(name) AND spans >= 20)) AS remedy
FROM running AS r
INNER JOIN _few('totals') USING (run)
INNER JOIN _host_context USING (trace_id, event_id)
GROUP BY r.run, r.name;
