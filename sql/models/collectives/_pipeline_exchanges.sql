-- summary: Unlabelled exchanges that are a pipeline's, each of two ranks only. An all-to-all has the same
--   kernel, but the ends of a pipeline exchange half as often as its middle.
-- scope: run
-- requires: rows of _comm_events WHERE op = 'send_recv' AND NOT is_group_stated
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
WITH exchanges AS (
    SELECT run, capture, trace_id, event_id, c.start_ns, c.end_ns
    FROM _comm_events AS c
    INNER JOIN (SELECT trace_id, capture FROM traces_v1) USING (trace_id)
    WHERE op = 'send_recv' AND NOT is_group_stated
),

stages AS (
    SELECT run, capture, count(*) AS calls, calls / (max(end_ns) - min(start_ns) + 1) AS rate
    FROM exchanges
    GROUP BY run, capture, trace_id
),

pipelines AS (
    SELECT run, capture
    FROM stages
    GROUP BY run, capture
    HAVING count(*) > 2 AND max(calls) >= 1.5 * min(calls) AND max(rate) >= 1.5 * min(rate)
)

SELECT run, trace_id, event_id FROM exchanges SEMI JOIN pipelines USING (run, capture);
