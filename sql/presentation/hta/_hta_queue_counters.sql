-- summary: `queue_length_series` as counter points under HTA's names.
SELECT
    run, rank, trace_id, at_ns,
    device AS pid,
    'Queue Length' AS name,
    stream AS counter_id,
    'Queue Length' AS series,
    length AS value
FROM queue_length_series_v1
ORDER BY run, trace_id, at_ns, change DESC, event_id;
