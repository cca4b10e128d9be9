-- summary: Waits for a flag that a kernel sets, in the columns of `_host_waits`. Nothing marks one.
--   It shows as a pause that ends just when the thread's last launched work does. The program's own code is often
--   meant to take about as long as that work, so there it must end exactly then, and after most such work.
-- scope: rank
-- requires: rows of _activities WHERE NOT is_on_host AND end_ns - launch_end_ns >= 0.9 * _least_pause_ns()
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: thread BIGINT A number for the process and thread.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: awaited_id BIGINT The activity that it waits for.
-- column: is_inferred BOOLEAN Whether it was inferred rather than recorded.
WITH launches AS (
    SELECT
        trace_id, launch_thread AS thread, launch_start_ns,
        arg_max(event_id, (end_ns, event_id)) AS event_id, arg_max(name, (end_ns, event_id)) AS name,
        max(start_ns) AS start_ns, max(end_ns) AS end_ns
    FROM _activities
    WHERE launch_id IS NOT NULL AND NOT is_on_host
    GROUP BY ALL
),

pauses AS (
    SELECT DISTINCT ON (p.trace_id, w.event_id)
        p.run, p.rank, p.trace_id, w.event_id, w.name, p.thread, p.start_ns, p.end_ns, is_program,
        w.start_ns < p.end_ns
        AND abs(p.end_ns - w.end_ns) <= greatest(_usual_latency_ns() // 2, if(is_program, 0, (p.end_ns - p.start_ns) // 20))
        -- The main thread's pause during a backward pass is a hand-off.
        AND h.resumed_ns IS NULL AS ends_with_it
    FROM _host_pauses AS p
    ASOF INNER JOIN launches AS w ON p.trace_id = w.trace_id AND p.thread = w.thread AND p.start_ns >= w.launch_start_ns
    LEFT JOIN (SELECT DISTINCT trace_id, resumed_ns FROM _hand_offs) AS h ON p.trace_id = h.trace_id AND p.end_ns = h.resumed_ns
    WHERE p.start_ns < w.end_ns
    ORDER BY p.trace_id, w.event_id, NOT ends_with_it, p.start_ns
)

SELECT run, rank, trace_id, event_id, thread, start_ns, end_ns, event_id AS awaited_id, true AS is_inferred
FROM pauses
QUALIFY ends_with_it AND (NOT is_program OR avg(ends_with_it::INTEGER) OVER (PARTITION BY trace_id, name) > 0.5);
