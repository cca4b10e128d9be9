-- summary: The messages of the attempt that is judged, each also as a quotation.
-- scope: run
-- requires: log
WITH names AS (
    SELECT
        run, path,
        regexp_extract(path, '[^/]*$') AS name,
        if(count(*) OVER (PARTITION BY run, name) = 1, name, regexp_extract(path, '([^/]*/){0,3}[^/]*$')) AS shown
    FROM sources
    WHERE kind = 'log'
)

SELECT
    e.*,
    concat(shown, ':', line, ': ', message) AS quotation,
    bool_or(_is_cancellation(kind, message)) OVER earlier AS follows_cancellation,
    kind = 'error' AND _tells_of_trap(message) AND bool_or(kind = 'alarm' AND _gives_up_on_a_peer(message)) OVER earlier AS is_trap,
    -- What cannot be unpickled was sent by a peer in another call.
    kind = 'error' AND op IS NOT NULL AND NOT (_is_from_gloo(message) OR _is_compared_call(message)) AS is_garbled_object,
    (op IS NOT NULL OR kind = 'timeout') AND NOT (is_garbled_object OR _is_from_gloo(message)) AS shows_call,
    CASE WHEN is_trap OR is_garbled_object THEN 'peer' WHEN kind = 'error' THEN _failure_kind(message) END AS cause
FROM _log_messages AS e
INNER JOIN names USING (run, path)
WHERE is_judged
WINDOW earlier AS (PARTITION BY run, trace_id ORDER BY record_id);
