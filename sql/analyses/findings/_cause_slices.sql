-- summary: Each trace's time, cut so that one cause rules each slice, or none does, as
--   pieces for `_with_cover`.
-- scope: rank
-- grain: run, trace_id, position
WITH xla_work AS (FROM _xla_host_work),

-- A loader that waits for XLA runs programs of its own, which hide nothing.
waiting_loads AS (
    SELECT DISTINCT l.trace_id, l.event_id, true AS awaits_xla
    FROM _xla_host_waits AS w
    ASOF INNER JOIN _loading_spans AS l ON w.trace_id = l.trace_id AND w.start_ns >= l.start_ns
    WHERE w.end_ns <= l.end_ns
    QUALIFY 2 * sum(w.end_ns - w.start_ns) OVER (PARTITION BY l.trace_id, l.event_id) > l.end_ns - l.start_ns
),

spans AS MATERIALIZED (
    -- Where they overlap, the lowest precedence wins.
    SELECT run, rank, trace_id, name, start_ns, end_ns, 1 AS precedence, 'warm_up' AS cause
    FROM _warm_ups
    UNION ALL
    -- Like a GPU's work, this hides what the host does meanwhile.
    SELECT run, rank, trace_id, NULL, start_ns, end_ns, 3, 'host_bound' FROM _as_pieces('xla_work') WHERE end_ns > start_ns
    UNION ALL
    SELECT run, rank, trace_id, name, start_ns, end_ns, if(awaits_xla, 2, 4), 'input_starvation'
    FROM _loading_spans
    LEFT JOIN waiting_loads USING (trace_id, event_id)
    UNION ALL
    SELECT run, rank, trace_id, program, start_ns, end_ns, 5, 'recompilation' FROM _xla_cache_misses
    UNION ALL
    SELECT run, rank, trace_id, name, start_ns, end_ns, 5, 'recompilation'
    FROM _preparations
    WHERE _is_frame_compilation(name) OR _is_graph_recording(name)
    UNION ALL
    SELECT run, rank, trace_id, name, start_ns, end_ns, 5, 'recompilation' FROM _graph_captures
    UNION ALL
    SELECT run, rank, trace_id, name, start_ns, end_ns, 5, 'host_bound' FROM _queued_compilations
    UNION ALL
    SELECT run, rank, trace_id, NULL, start_ns, end_ns, 6, 'graph_misses' FROM _graph_misses
    UNION ALL
    SELECT
        run, rank, trace_id, name, unnest([start_ns, own_end_ns]), unnest([own_end_ns, end_ns]),
        unnest([7, 8]), unnest([if(is_upload, 'pageable_copies', 'blocking_sync'), 'blocking_sync'])
    FROM _sync_shadows
),

cuts AS MATERIALIZED (
    SELECT
        *,
        lead(start_ns) OVER in_time AS end_ns,
        row_number() OVER in_time AS position
    FROM (
        SELECT DISTINCT run, rank, trace_id, unnest([0, start_ns, end_ns]) AS start_ns FROM spans
    )
    WINDOW in_time AS (PARTITION BY trace_id ORDER BY start_ns)
),

rulers AS (
    SELECT trace_id, position, arg_min({'cause': cause, 'source': name}, (precedence, -start_ns, name)) AS ruler
    FROM (
        SELECT s.*, unnest(range(first.position, last.position)) AS position
        FROM spans AS s
        -- Outer joins keep their order: the two ends must not meet each other first.
        LEFT JOIN cuts AS first ON s.trace_id = first.trace_id AND s.start_ns = first.start_ns
        LEFT JOIN cuts AS last ON s.trace_id = last.trace_id AND s.end_ns = last.start_ns
    )
    GROUP BY ALL
)

SELECT cuts.*, start_ns AS before_ns, end_ns AS next_ns, ruler.cause, ruler.source
FROM cuts
LEFT JOIN rulers USING (trace_id, position);
