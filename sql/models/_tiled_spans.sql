-- summary: Each trace's steps, with the time between two markers given to the later step.
-- scope: rank
SELECT * REPLACE (
    if(is_chosen_marker, start_ns, coalesce(lag(end_ns) OVER (PARTITION BY trace_id ORDER BY start_ns), start_ns))
        AS start_ns
)
FROM _step_spans;
