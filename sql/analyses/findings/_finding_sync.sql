-- summary: Operators that block the host. The time blocked could have hidden host work on the path.
-- scope: run
-- requires: rows of _blocking_calls WHERE outer_op_name IS NOT NULL
-- grain: run, code, title
WITH blocked AS (
    SELECT
        b.run, b.rank, outer_op_name, b.name AS call,
        sum(b.end_ns - b.start_ns) / any_value(steps) AS blocked_ns,
        count(*) / any_value(steps) AS calls
    FROM _blocking_calls AS b
    INNER JOIN _aligned_traces AS t USING (trace_id)
    INNER JOIN _chosen_steps AS c ON t.run = c.run AND t.capture = c.capture AND b.step = c.step
    WHERE outer_op_name IS NOT NULL
    GROUP BY ALL
),

exposed AS (
    SELECT run, rank, least(sum(cost_ns), any_value(headroom_ns)) AS host_ns
    FROM _path_costs
    WHERE bound_by IN ('host', 'untraced', 'launch') AND NOT is_loading
    GROUP BY ALL
),

ranks AS (
    SELECT
        run, rank,
        least(sum(blocked_ns), host_ns) AS stake_ns,
        sum(calls) AS calls,
        arg_max(outer_op_name, (blocked_ns, outer_op_name, call)) AS op_name,
        arg_max(call, (blocked_ns, outer_op_name, call)) AS call
    FROM blocked
    INNER JOIN exposed USING (run, rank)
    GROUP BY run, rank, host_ns
)

SELECT
    run,
    'blocking_sync' AS code,
    format(
        'The host blocks on the GPU {} a step, longest in {}, and cannot run ahead',
        _counted(ceil(arg_max(calls, stake_ns))::BIGINT, 'time'), left(arg_max(op_name, (stake_ns, rank)), 60)
    ) AS title,
    -- The path passes through one rank at a time, so no more is at stake than one is blocked.
    max(stake_ns) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    'It blocks in ' || left(arg_max(call, (stake_ns, rank)), 60) || '. ' || if(
        _is_allocator_call(arg_max(call, (stake_ns, rank))),
        'Libraries and the allocator do that while they warm up or run short of memory: record '
        || 'later steps, and avoid empty_cache().',
        'Avoid .item(), .cpu(), nonzero and printing tensors inside the step; copy from pinned '
        || 'memory with non_blocking=True.'
    ) || ' The cost is the most that running ahead could hide.' AS advice,
    _evidence('host_syncs', run, '') AS evidence_sql
FROM ranks
GROUP BY run;
