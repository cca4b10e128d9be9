-- summary: Each whole compilation by XLA, from the start of the call that traced and lowered its program
--   where that is recorded. None lies inside another.
-- scope: rank
-- requires: nsys_jax or xplane
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The compilation's row in `events`.
-- column: program VARCHAR Name of the program; NULL if unknown.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: has_run BOOLEAN Whether a call of the program had returned before.
WITH wholes AS MATERIALIZED (
    SELECT run, rank, trace_id, event_id, tid, start_ns, end_ns, duration_ns, args ->> 'program' AS program
    FROM events
    WHERE category = 'xla_compile' AND (args ->> 'parent') IS NULL
),

calls AS MATERIALIZED (
    SELECT trace_id, tid, name, start_ns, end_ns, duration_ns FROM events WHERE category = 'cpu_op' AND _is_jitted_call(name)
),

long_calls AS MATERIALIZED (FROM calls WHERE duration_ns >= (SELECT min(duration_ns) FROM wholes)),

first_returns AS (
    SELECT trace_id, _jitted_program(name) AS program, min(end_ns) AS returned_ns FROM calls GROUP BY trace_id, name
),

misses AS (
    SELECT
        w.run, w.rank, w.trace_id, event_id,
        coalesce(w.program, _jitted_program(arg_max(c.name, c.start_ns))) AS program,
        coalesce(max(c.start_ns), w.start_ns) AS start_ns, w.end_ns
    FROM wholes AS w
    LEFT JOIN long_calls AS c ON w.trace_id = c.trace_id AND w.tid = c.tid AND c.start_ns <= w.start_ns AND w.end_ns <= c.end_ns
    GROUP BY w.run, w.rank, w.trace_id, event_id, w.program, w.start_ns, w.end_ns
)

SELECT * EXCLUDE (returned_ns), coalesce(returned_ns <= start_ns, false) AS has_run
FROM _outermost('misses', event_id)
LEFT JOIN first_returns USING (trace_id, program);
