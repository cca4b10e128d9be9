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

by_rank AS (
    SELECT
        t.run, ceil(count(*) / any_value(steps))::BIGINT AS calls,
        min(call) FILTER (s.name = totals.name) AS call
    FROM _sync_shadows AS s
    INNER JOIN _aligned_traces AS t USING (trace_id)
    INNER JOIN _chosen_steps AS c ON t.run = c.run AND t.capture = c.capture AND s.step = c.step
    INNER JOIN totals ON t.run = totals.run
    GROUP BY t.run, t.rank
)

SELECT
    run,
    'blocking_sync' AS code,
    'The host blocks on the GPU ' || coalesce(_counted(calls, 'time') || ' a step', 'between steps')
    || coalesce(', most of all in ' || _short_text(name), '') || ', and cannot run ahead' AS title,
    cost_ns, ranks,
    CASE
        WHEN _is_allocator_call(call)
            THEN 'It blocks in ' || call || ': avoid empty_cache(), and leave the allocator room.'
        WHEN name = call
            THEN 'Remove this synchronisation, or prepare the next work before it.'
        ELSE 'Avoid .item(), .cpu(), nonzero and printing tensors inside the step, or fetch many '
            || 'values at once; copy from pinned memory with non_blocking=True.'
    END AS advice,
    _evidence('host_syncs', run, '') AS evidence_sql
FROM totals
LEFT JOIN (SELECT run, max(calls) AS calls, min(call) AS call FROM by_rank GROUP BY run) USING (run);
