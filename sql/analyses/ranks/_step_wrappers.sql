-- summary: In a job without a GPU, labels and frames around the whole step, its communication included, and the
--   markers inside them. Beside other labelled work, their own time says no more than untraced time does.
-- scope: rank
-- requires: rows of _comm_events WHERE is_on_host
-- grain: run, trace_id, name
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: name VARCHAR Name as recorded.
WITH long_names AS MATERIALIZED (
    SELECT trace_id, name
    FROM _span_names
    INNER JOIN (SELECT trace_id, sum(end_ns - start_ns) AS steps_ns FROM _step_spans GROUP BY ALL) USING (trace_id)
    ANTI JOIN (FROM _span_names WHERE _is_gpu_work(category)) AS gpu USING (trace_id)
    WHERE category IN ('user_annotation', 'python_function') AND total_ns >= 0.9 * steps_ns
),

-- A straggler's work fills its step too, but not that of its peers.
around AS MATERIALIZED (
    SELECT DISTINCT s.trace_id, s.name
    FROM (FROM _host_tree SEMI JOIN _few('long_names') USING (trace_id, name)) AS s
    ASOF INNER JOIN _comm_events AS c ON s.trace_id = c.trace_id AND s.start_ns < c.start_ns
    WHERE c.start_ns < s.end_ns
),

own AS (
    SELECT
        p.run, p.rank, trace_id, name, sum(p.end_ns - p.start_ns) AS own_ns,
        coalesce(is_marker, false) OR (trace_id, coalesce(name, '')) IN (FROM around) AS is_around
    FROM (FROM _host_pieces SEMI JOIN _few('around') USING (trace_id) WHERE NOT is_waiting) AS p
    LEFT JOIN _host_context USING (trace_id, event_id)
    GROUP BY ALL
)

SELECT run, rank, trace_id, name
FROM own
WINDOW whole AS (PARTITION BY trace_id)
QUALIFY is_around AND 4 * sum(own_ns) FILTER (NOT is_around AND name IS NOT NULL) OVER whole >= sum(own_ns) OVER whole;
