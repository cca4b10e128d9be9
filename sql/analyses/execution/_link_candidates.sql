-- summary: Every way to pair the nodes of an execution trace with the spans of a trace of its rank.
-- scope: rank
-- requires: execution
-- stored: yes
-- grain: run, execution_id, trace_id, preference, node_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: execution_id VARCHAR The execution trace.
-- column: trace_id VARCHAR The recording.
-- column: preference INTEGER The method of pairing; the lowest is best.
-- column: node_id BIGINT The node of the execution trace.
-- column: event_id BIGINT The row in `events`.
-- column: do_names_agree BOOLEAN Whether node and span have one name.
WITH nodes AS NOT MATERIALIZED (
    SELECT run, rank, trace_id AS execution_id, node_id, name, rf_id, tid
    FROM execution_nodes
    WHERE NOT _is_execution_root(name)
),

spans AS MATERIALIZED (
    SELECT
        run, rank, trace_id, event_id, name, tid, external_id,
        try_cast(args ->> 'Record function id' AS BIGINT) AS rf_id
    FROM events
    SEMI JOIN nodes USING (run, rank)
    WHERE category IN ('cpu_op', 'user_annotation') AND end_ns IS NOT NULL
),

-- Timestamps tie, but both kinds of id rise in the order of starting.
ordered_nodes AS (
    SELECT *, row_number() OVER (PARTITION BY execution_id, tid ORDER BY node_id) AS nth
    FROM nodes
    WHERE NOT _is_unlinkable(name)
),

ordered_spans AS (
    SELECT *, row_number() OVER (PARTITION BY trace_id, tid ORDER BY external_id, event_id) AS nth
    FROM spans
    WHERE NOT _is_unlinkable(name)
),

node_threads AS (
    SELECT
        run, rank, execution_id, tid AS node_tid, sum(hash(nth, name)) AS program,
        row_number() OVER (PARTITION BY execution_id, program ORDER BY min(node_id)) AS twin
    FROM ordered_nodes
    GROUP BY run, rank, execution_id, tid
),

span_threads AS (
    SELECT
        run, rank, trace_id, tid AS span_tid, sum(hash(nth, name)) AS program,
        row_number() OVER (PARTITION BY trace_id, program ORDER BY min(external_id)) AS twin
    FROM ordered_spans
    GROUP BY run, rank, trace_id, tid
)

SELECT
    run, rank, execution_id, trace_id, 1 AS preference, node_id, event_id,
    n.name = s.name AS do_names_agree
FROM nodes AS n
INNER JOIN spans AS s USING (run, rank, rf_id)
WHERE rf_id > 0
UNION ALL
SELECT n.run, n.rank, execution_id, trace_id, 2, node_id, event_id, n.name = s.name
FROM nodes AS n
INNER JOIN spans AS s ON n.run = s.run AND n.rank = s.rank AND n.rf_id = s.external_id
WHERE n.rf_id > 0
UNION ALL
SELECT t.run, t.rank, t.execution_id, u.trace_id, 3, node_id, event_id, true
FROM node_threads AS t
INNER JOIN span_threads AS u USING (run, rank, program, twin)
INNER JOIN ordered_nodes AS n ON t.execution_id = n.execution_id AND t.node_tid = n.tid
INNER JOIN ordered_spans AS s ON u.trace_id = s.trace_id AND u.span_tid = s.tid AND n.nth = s.nth;
