-- summary: A serving engine's markers of steps, with what their names say. Where it nests two, the
--   outer one counts.
-- scope: rank
-- requires: rows of _span_names WHERE _is_serving_step(name)
-- stored: yes
-- grain: run, trace_id, start_ns
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: start_ns BIGINT Start.
-- column: phase VARCHAR As in `steps`.
-- column: batch_size BIGINT As in `steps`.
-- column: tokens BIGINT As in `steps`.
WITH names AS MATERIALIZED (
    SELECT DISTINCT
        category, name,
        _stated_phase(name) AS phase, _stated_requests(name) AS batch_size, _stated_tokens(name) AS tokens
    FROM _span_names
    WHERE _is_on_host(category) AND _is_serving_step(name) AND NOT _is_draft_pass(name)
),

markers AS (
    SELECT run, rank, trace_id, event_id, start_ns, end_ns, names.*
    FROM events AS e
    INNER JOIN names ON e.name = names.name AND e.category IS NOT DISTINCT FROM names.category
    WHERE end_ns IS NOT NULL
)

SELECT run, rank, trace_id, event_id, start_ns, phase, batch_size, tokens
FROM _outermost('markers', event_id);
