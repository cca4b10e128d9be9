-- summary: Each host thread, and whether it is the one that drives the job or runs autograd.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, thread
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: thread BIGINT A number for the process and thread.
-- column: event_id BIGINT Its first span.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: markers BIGINT Step markers on it.
-- column: spans BIGINT Its other spans.
-- column: calls BIGINT Operators and API calls on it.
-- column: has_autograd_roots BOOLEAN Whether a backward node is at its top level.
-- column: is_main BOOLEAN Whether it drives the job.
-- column: is_autograd BOOLEAN Whether it runs backward passes for the main thread; inferred if it has no such roots.
WITH threads AS (
    SELECT
        t.run, t.rank, trace_id, thread,
        min(t.event_id) AS event_id,
        min(t.start_ns) AS start_ns,
        max(t.end_ns) AS end_ns,
        count(s.step) AS markers,
        count(*) - count(s.step) AS spans,
        count(*) FILTER (t.category = 'cpu_op' OR _is_api_call(t.category)) AS calls,
        bool_or(CASE
            WHEN t.parent_id IS NULL THEN _is_backward(t.name)
        END) AS has_autograd_roots
    FROM _host_tree AS t
    LEFT JOIN _step_spans AS s USING (trace_id, event_id)
    GROUP BY ALL
)

SELECT
    * EXCLUDE (is_minor, is_second),
    -- On a CPU the main thread runs the backward pass itself, and the others call next to nothing.
    row_number() OVER (
        PARTITION BY trace_id
        ORDER BY markers DESC, is_minor, has_autograd_roots IS true, is_second NULLS LAST, calls DESC, spans DESC, event_id
    ) = 1 AS is_main,
    (has_autograd_roots IS true OR is_second IS NOT NULL) AND NOT is_main AS is_autograd
FROM (SELECT *, 20 * calls < max(calls) OVER (PARTITION BY trace_id) AS is_minor FROM threads)
LEFT JOIN _relay_threads USING (run, rank, trace_id, thread);
