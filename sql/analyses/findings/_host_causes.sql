-- summary: The path's time off the GPU in the chosen steps, each part under its most specific cause.
--   Host time counts only while its GPU has nothing to do.
-- scope: run
-- stored: yes
-- grain: run, capture, step, start_ns
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: start_ns BIGINT Start, on its rank's own clock.
-- column: bound_by VARCHAR As in `critical_path`.
-- column: annotation VARCHAR The innermost user label's name.
-- column: op_name VARCHAR The innermost operator's name.
-- column: name VARCHAR Name as recorded.
-- column: cause VARCHAR `warm_up`, `input_starvation`, `recompilation`, `graph_misses`,
--   `pageable_copies`, `blocking_sync`, `launch_bound` or `host_bound`.
-- column: source VARCHAR The span that is the cause.
-- column: time_ns DOUBLE Its time.
WITH segments AS (
    SELECT
        p.* REPLACE (coalesce(unbegun.end_ns, p.start_ns) + offset_ns AS start_ns, p.end_ns + offset_ns AS end_ns),
        coalesce(idle_ns, duration_ns) / duration_ns AS exposed_frac
    FROM _path_segments AS p
    SEMI JOIN _chosen_steps USING (run, capture, step)
    INNER JOIN _aligned_traces USING (trace_id)
    LEFT JOIN (SELECT trace_id, start_ns, end_ns FROM _unbegun_path) AS unbegun USING (trace_id, start_ns)
    WHERE bound_by IN ('host', 'untraced', 'launch') AND coalesce(idle_ns, duration_ns) > 0
),

slices AS MATERIALIZED (FROM _cause_slices),

reaching AS (
    SELECT *, unnest(coalesce(range(first_piece, last_piece + 1), [NULL])) AS position
    FROM _with_cover('segments', 'slices')
)

SELECT
    s.run, capture, step, s.rank, trace_id, greatest(s.start_ns, c.start_ns) AS start_ns, bound_by,
    annotation, op_name, name,
    coalesce(c.cause, if(
        -- One launch that takes a millisecond is no overhead of launching.
        bound_by = 'launch' OR (_is_launch_call(name) AND duration_ns < _least_stall_ns()),
        'launch_bound',
        'host_bound'
    )) AS cause,
    source,
    exposed_frac * (least(s.end_ns, c.end_ns) - greatest(s.start_ns, c.start_ns)) AS time_ns
FROM reaching AS s
LEFT JOIN slices AS c USING (trace_id, position)
WHERE time_ns > 0;
