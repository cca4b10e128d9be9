-- summary: The host's work that `--scale` changes. What would be gained in a pause that no step holds
--   must not come off the next one.
-- scope: run
-- grain: run, trace_id, node, start_ns
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The innermost span.
-- column: node BIGINT The node that it leads to.
-- column: start_ns BIGINT Start.
-- column: work_ns BIGINT Its length outside such a pause.
-- column: factor DOUBLE The factor.
SELECT p.run, p.trace_id, event_id, node, p.start_ns, p.end_ns - greatest(p.start_ns, idle.end_ns) AS work_ns, factor
FROM (SELECT h.*, factor FROM _host_pieces AS h INNER JOIN _scale_rules USING (trace_id, event_id)) AS p
ASOF LEFT JOIN _left_out_pauses AS idle ON p.trace_id = idle.trace_id AND p.start_ns >= idle.start_ns
WHERE NOT is_waiting AND work_ns > 0;
