-- summary: Stretches in which a host thread is blocked, with a row for each activity it awaits.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, event_id, awaited_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: thread BIGINT A number for the process and thread.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: awaited_id BIGINT The activity that it waits for.
-- column: is_inferred BOOLEAN Whether it was inferred rather than recorded.
FROM _sync_waits
UNION ALL
FROM _copy_waits
UNION ALL
SELECT * FROM _queue_waits ANTI JOIN _copy_waits USING (trace_id, event_id)
UNION ALL
FROM _launch_waits
UNION ALL
FROM _spin_waits
UNION ALL
FROM _gloo_waits;
