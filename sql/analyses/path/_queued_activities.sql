-- summary: Each activity with the one before it in its lane, and the moment the host let it go.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, event_id
WITH ordered AS (
    SELECT
        * EXCLUDE (name),
        row_number() OVER in_lane AS position,
        lag(event_id) OVER in_lane AS previous_id,
        lag(end_ns) OVER in_lane AS previous_end_ns,
        lag(launch_start_ns) OVER in_lane AS previous_launch_ns,
        -- A long call, as when a module loads, holds its kernel back until near its end.
        if(
            is_on_host OR previous_end_ns > launch_start_ns,
            launch_start_ns,
            greatest(launch_start_ns, least(launch_end_ns, start_ns) - _usual_latency_ns())
        ) AS let_go_ns
    FROM _activities
    WINDOW in_lane AS (PARTITION BY trace_id, lane ORDER BY start_ns, end_ns, event_id)
),

launches AS (
    SELECT trace_id, launch_id, min(let_go_ns) AS launched_ns, count(*) > 1 AS is_in_graph
    FROM ordered
    WHERE launch_id IS NOT NULL
    GROUP BY ALL
)

SELECT * EXCLUDE (let_go_ns) FROM ordered LEFT JOIN launches USING (trace_id, launch_id);
