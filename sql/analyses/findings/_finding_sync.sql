-- summary: Operators that block the host, with the host time that they leave nothing to hide.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'blocking_sync'
-- grain: run, code, title
WITH exposed AS (
    SELECT run, source, sum(cost_ns) AS source_ns, list(rank) AS ranks
    FROM _path_costs
    WHERE cause = 'blocking_sync' AND has_gpu
    GROUP BY ALL
),

totals AS (
    SELECT
        run, sum(source_ns) AS cost_ns, _sorted_set(flatten(list(ranks))) AS ranks,
        arg_max(source, (source_ns, source)) AS name
    FROM exposed
    GROUP BY run
),

-- The ledger has only host time in which the GPU is idle, so this is no wait for the GPU.
idle_waits AS (
    SELECT
        c.run,
        sum(time_ns) FILTER (c.start_ns < own_end_ns AND s.name = call AND NOT _is_allocator_call(call))
        / sum(time_ns) AS idle_frac
    FROM (FROM _host_causes WHERE cause = 'blocking_sync') AS c
    ASOF INNER JOIN _sync_shadows AS s ON c.trace_id = s.trace_id AND c.start_ns >= s.start_ns
    GROUP BY c.run
),

lone AS (
    SELECT l.run, ' of ' || _ranks_text(_sorted_set(list(rank))) AS whose
    FROM _lone_syncs AS l
    SEMI JOIN totals ON l.run = totals.run AND source = name AND list_contains(ranks, rank)
    GROUP BY l.run
),

-- The part of the program in which the host leaves the GPU idle. What launches most is the model itself.
holders AS (
    SELECT DISTINCT ON (run) run, _span_text(name) AS holder, _is_optimizer_label(name) AS is_optimizer
    FROM _host_holders
    WHERE exposed_frac > 0.5 AND launch_frac < 0.1 AND category IN ('user_annotation', 'python_function')
    ORDER BY run, depth, name
),

sequels AS (
    SELECT run, arg_max(' The GPU then waits for ' || _span_text(name) || '. ' || remedy, (exposed_frac, name)) AS sequel
    FROM _host_holders
    WHERE exposed_frac > 0.5 AND remedy IS NOT NULL
    GROUP BY run
),

by_rank AS (
    SELECT
        t.run, ceil(count(*) / any_value(steps))::BIGINT AS calls,
        min(call) FILTER (s.name = totals.name) AS call,
        if(10 * count(*) FILTER (s.name = totals.name) < count(*), mode(s.name), NULL) AS commonest
    FROM _sync_shadows AS s
    INNER JOIN _aligned_traces AS t USING (trace_id)
    INNER JOIN _chosen_steps AS c ON t.run = c.run AND t.capture = c.capture AND s.step = c.step
    INNER JOIN totals ON t.run = totals.run
    GROUP BY t.run, t.rank
)

SELECT
    run,
    'blocking_sync' AS code,
    if(
        is_unexplained,
        'The host waits in ' || _short_text(name) || ' while the GPU is idle; cannot tell for what',
        'The host' || coalesce(whose, '') || ' blocks on the GPU ' || coalesce(_counted(calls, 'time') || ' a step', 'between steps')
        || coalesce(', most of all in ' || _short_text(name), '')
        || coalesce(', and the GPU then waits for ' || holder, ', and cannot run ahead')
    ) AS title,
    cost_ns, ranks,
    CASE
        WHEN remedy IS NOT NULL THEN remedy
        WHEN is_unexplained
            THEN 'Look at the runtime''s other threads in `tracelake timeline`, and for GPU work that was not recorded.'
        WHEN _is_allocator_call(call)
            THEN 'It blocks in ' || call || ': avoid empty_cache(), and leave the allocator room.'
        WHEN is_optimizer THEN 'The optimizer seems to run on the host, and then needs this wait for its gradients.'
        WHEN name = call
            THEN 'Remove this synchronisation, or prepare the next work before it.'
        ELSE 'Avoid .item(), .cpu(), nonzero and printing tensors inside the step, or fetch many '
            || 'values at once; copy from pinned memory with non_blocking=True.'
    END || if(
        is_unexplained OR remedy IS NOT NULL, '', coalesce(sequel, ' Where ' || holder || ' needs the result, make that code quicker.', '')
        || coalesce(' Most of the calls are in ' || _short_text(commonest) || ', which may then take over this cost.', '')
    ) AS advice,
    _evidence('host_syncs', run, '') AS evidence_sql
FROM (
    SELECT *, idle_frac > 0.5 AND remedy IS NULL AS is_unexplained
    FROM totals
    LEFT JOIN idle_waits USING (run)
    LEFT JOIN _sync_reasons USING (run)
    LEFT JOIN sequels USING (run)
    LEFT JOIN lone USING (run)
    LEFT JOIN holders USING (run)
    LEFT JOIN (SELECT run, max(calls) AS calls, min(call) AS call, min(commonest) AS commonest FROM by_rank GROUP BY run) USING (run)
);
