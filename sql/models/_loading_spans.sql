-- summary: The outermost spans in which the thread that drives the job gets its input.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: name VARCHAR Name as recorded.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
WITH loading AS (
    SELECT run, rank, trace_id, event_id, name, coalesce(begun_ns, start_ns) AS start_ns, end_ns, position
    FROM _host_tree
    LEFT JOIN (SELECT trace_id, event_id, start_ns AS begun_ns FROM _loader_starts) USING (trace_id, event_id)
    SEMI JOIN (FROM _host_threads WHERE is_main) USING (trace_id, thread)
    SEMI JOIN (FROM _span_names WHERE _is_loading(name)) USING (name)
)

SELECT * EXCLUDE (position) FROM _outermost('loading', position);
