-- summary: Step markers for a JAX profile that records none: one for each execution of the
--   program that computes most, or of what it was recompiled into.
-- scope: rank
-- requires: nsys_jax or xplane
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The execution's row in `events`, on the device.
-- column: category VARCHAR `user_annotation`.
-- column: name VARCHAR The profiler's name for that step.
-- column: pid VARCHAR The launching process.
-- column: tid VARCHAR The launching thread.
-- column: start_ns BIGINT Start on the host, or failing that on the device.
-- column: end_ns BIGINT End, likewise.
WITH parts AS (
    SELECT
        run, rank, trace_id, event_id, category, name, stream, start_ns, end_ns, args,
        args ->> 'xla_module' AS module
    FROM events
    WHERE contains(args, '"xla_module"')
),

-- The first release wrote the markers into `events`, and not the launching thread.
executions AS (
    SELECT
        *,
        coalesce(args ->> 'fingerprint', args ->> 'program_id') AS identity,
        args ->> 'host_pid' AS pid,
        args ->> 'host_tid' AS tid
    FROM parts
    WHERE category = 'gpu_user_annotation' AND tid IS NOT NULL
        AND trace_id NOT IN (SELECT trace_id FROM events WHERE category = 'step_marker')
),

-- By computing alone: one long wait in a collective would make a barrier the main program.
programs AS (
    SELECT
        trace_id, identity, min(e.name) AS name, count(DISTINCT module) AS runs,
        min(e.start_ns) AS first_ns, max(e.start_ns) AS last_ns,
        sum(if(contains(t.args, '"Collective name"'), 0, t.end_ns - t.start_ns)) AS compute_ns
    FROM executions AS e
    INNER JOIN (FROM parts WHERE _is_gpu_work(category)) AS t USING (trace_id, module)
    WHERE (e.args ->> 'program_id') IS NOT NULL
    GROUP BY trace_id, identity
),

-- The same function can also be compiled for evaluation, which computes a third as long. Two programs
-- that take turns are halves of one step.
main AS (
    SELECT trace_id, identity
    FROM programs
    WINDOW best AS (PARTITION BY trace_id ORDER BY runs > 1 DESC, compute_ns DESC, identity)
    QUALIFY identity = first(identity) OVER best OR (
        name = first(name) OVER best AND NOT _is_unnamed_program(name)
        AND compute_ns / runs / first(compute_ns / runs) OVER best BETWEEN 0.5 AND 2
        AND (abs(runs - first(runs) OVER best) > 1 OR first_ns > first(last_ns) OVER best OR last_ns < first(first_ns) OVER best)
    )
)

SELECT
    e.run, e.rank, trace_id, e.event_id,
    'user_annotation' AS category,
    _step_name(row_number() OVER (PARTITION BY trace_id ORDER BY e.event_id) - 1) AS name,
    e.pid, e.tid,
    coalesce(call.start_ns, e.start_ns) AS start_ns,
    coalesce(call.end_ns, e.end_ns) AS end_ns
FROM executions AS e
SEMI JOIN main USING (trace_id, identity)
LEFT JOIN (FROM parts WHERE category = 'cpu_op') AS call USING (trace_id, module);
