-- summary: JAX programs that are compiled once the job should have settled.
-- scope: run
-- requires: nsys_jax or xplane
-- grain: run, code, title
-- Compiling is expected before the first step and in it, but not in a typical one.
WITH in_steps AS (
    SELECT
        c.run, c.rank, c.program,
        count(DISTINCT c.event_id) AS times, any_value(s.steps) AS steps,
        sum(
            least(c.end_ns - offset_ns, s.end_ns) - greatest(c.start_ns - offset_ns, s.start_ns)
        ) / any_value(s.steps) AS stake_ns
    FROM _xla_cache_misses AS c
    INNER JOIN _aligned_traces AS t USING (trace_id)
    INNER JOIN _chosen_steps AS s
        ON t.run = s.run AND t.capture = s.capture
        AND c.start_ns - offset_ns < s.end_ns AND s.start_ns < c.end_ns - offset_ns
    ANTI JOIN _warm_ups AS w ON c.trace_id = w.trace_id AND c.event_id = w.event_id
    GROUP BY ALL
),

-- One change of shape can recompile many small programs, so they count together.
by_rank AS (
    SELECT
        run, rank, any_value(steps) AS steps, sum(stake_ns) AS all_ns, count(*) - 1 AS others,
        arg_max({program: program, times: times}, (stake_ns, program)) AS costliest
    FROM in_steps
    GROUP BY run, rank
),

worst AS (
    SELECT DISTINCT ON (run) *, _sorted_set(list(rank) OVER (PARTITION BY run)) AS ranks FROM by_rank ORDER BY run, all_ns DESC, rank
)

SELECT
    run,
    'recompilation' AS code,
    coalesce(left(costliest.program, 60) || ' was', 'Programs were') || ' compiled ' || _counted(costliest.times, 'time')
    || if(steps > 1, ' after the first step', '') || if(others > 0, ', besides ' || _counted(others, 'other program'), '') AS title,
    all_ns AS cost_ns,
    ranks,
    'Keep shapes, dtypes and static arguments the same from step to step, and call jax.jit outside the loop. '
    || 'JAX_EXPLAIN_CACHE_MISSES=1 says what changed.' AS advice,
    _evidence('xla_compilation', run, 'AND parent_id IS NULL') AS evidence_sql
FROM worst;
