-- summary: The first fetches of a DataLoader's epochs, and when it began to start its workers for each. No span covers
--   that, but it begins by drawing their seed.
-- scope: rank
-- requires: rows of _span_names WHERE name = 'aten::random_'
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The first fetch's row in `events`.
-- column: start_ns BIGINT When the seed was drawn.
-- column: starting_ns BIGINT The time from then to the fetch.
-- column: fetch_ns BIGINT How long the first fetch then took.
WITH drawing AS MATERIALIZED (SELECT trace_id FROM _span_names WHERE name = 'aten::random_')

SELECT
    run, rank, trace_id, event_id,
    lag(t.start_ns, 3) OVER in_order AS start_ns, t.start_ns - lag(t.start_ns, 3) OVER in_order AS starting_ns,
    t.end_ns - t.start_ns AS fetch_ns
FROM _host_tree AS t
SEMI JOIN _few('drawing') USING (trace_id)
WHERE category IN ('cpu_op', 'user_annotation') AND NOT _is_lightning_label(name)
WINDOW in_order AS (PARTITION BY trace_id, thread ORDER BY position)
QUALIFY _awaits_workers(name) AND lag(name, 3) OVER in_order = 'aten::random_' AND lag(name, 2) OVER in_order = 'aten::item';
