-- summary: Spans that compile, tune or load code, by their names.
-- scope: rank
-- grain: run, trace_id, event_id
WITH spans AS NOT MATERIALIZED (FROM events WHERE phase = 'X' AND end_ns IS NOT NULL),

names AS (
    SELECT category, name
    FROM (SELECT DISTINCT category, name FROM spans)
    WHERE NOT _is_on_device(category) AND _is_preparation(category, name)
)

SELECT run, rank, trace_id, event_id, name, start_ns, end_ns
FROM spans
SEMI JOIN names USING (category, name);
