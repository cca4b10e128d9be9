-- summary: The thunks of an nsys-jax archive that call a library. Their names, as `custom-call.7`, do not say which.
-- scope: rank
-- requires: nsys_jax
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: target VARCHAR What it calls.
SELECT run, rank, trace_id, event_id, args ->> 'custom_call_target' AS target
FROM events
WHERE contains(args, '"custom_call_target"');
