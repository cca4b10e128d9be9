-- summary: Long stretches in which a thread that launches work calls nothing, or only polls. One that is
--   neither polling nor inside an operator `is_program`: the program's own code.
-- scope: rank
-- grain: run, trace_id, thread, start_ns
WITH launchers AS (
    SELECT DISTINCT trace_id, launch_thread AS thread FROM _activities WHERE NOT is_on_host
),

calls AS NOT MATERIALIZED (
    SELECT
        run, rank, trace_id, thread, event_id, start_ns, end_ns,
        name IN (SELECT name FROM _span_names WHERE _is_poll(name)) AS is_poll
    FROM _host_tree
    SEMI JOIN launchers USING (trace_id, thread)
    WHERE _is_api_call(category)
),

polls AS MATERIALIZED (
    SELECT run, rank, trace_id, thread, min(start_ns) AS start_ns, max(end_ns) AS end_ns
    FROM (
        SELECT
            *,
            sum(if(NOT is_poll, 1, 0)) OVER (PARTITION BY trace_id, thread ORDER BY start_ns) AS bout
        FROM calls
        SEMI JOIN (FROM calls WHERE is_poll) USING (trace_id, thread)
    )
    WHERE is_poll
    GROUP BY run, rank, trace_id, thread, bout
    HAVING count(*) >= 5 AND max(end_ns) - min(start_ns) >= _least_pause_ns()
)

SELECT s.run, s.rank, s.trace_id, s.thread, s.start_ns, s.end_ns, c.op_name IS NULL AS is_program
FROM (
    FROM _host_slices
    SEMI JOIN launchers USING (trace_id, thread)
    ANTI JOIN calls USING (trace_id, event_id)
    WHERE end_ns - start_ns >= _least_pause_ns()
) AS s
LEFT JOIN _host_context AS c USING (trace_id, event_id)
ASOF LEFT JOIN polls AS p ON s.trace_id = p.trace_id AND s.thread = p.thread AND s.start_ns >= p.start_ns
WHERE coalesce(s.start_ns >= p.end_ns, true)
UNION ALL
SELECT *, false FROM polls;
