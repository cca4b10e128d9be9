-- summary: API calls that make a stream or the host wait, with the profiler's record of what for.
-- scope: rank
-- requires: rows of _span_names WHERE _is_api_call(category) AND _waits_for(name) IS NOT NULL
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: name VARCHAR Name as recorded.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: waits_for VARCHAR `stream_wait`, `event`, `stream` or `device`.
-- column: thread BIGINT A number for the process and thread.
-- column: has_record BOOLEAN Whether a `cuda_sync` record says what for.
-- column: device INTEGER GPU index on that rank's host.
-- column: stream BIGINT Stream.
-- column: event_stream BIGINT The stream of the awaited event.
-- column: event_recorded_ns BIGINT When that event was recorded.
WITH api_calls AS NOT MATERIALIZED (
    SELECT run, rank, trace_id, event_id, name, pid, tid, start_ns, end_ns, correlation
    FROM events
    WHERE phase = 'X' AND end_ns IS NOT NULL AND _is_api_call(category)
),

kinds AS MATERIALIZED (
    SELECT DISTINCT name, _waits_for(name) AS waits_for
    FROM _span_names
    WHERE _is_api_call(category) AND waits_for IS NOT NULL
),

records AS (
    SELECT DISTINCT ON (trace_id, correlation)
        trace_id, correlation, device, stream,
        nullif(try_cast(args ->> 'wait_on_stream' AS BIGINT), -1) AS event_stream,
        try_cast(args ->> 'wait_on_cuda_event_record_corr_id' AS BIGINT) AS event_correlation
    FROM events
    -- Without its event, as in most Nsight exports, a stream's wait must be inferred from the call.
    WHERE category = 'cuda_sync' AND (name <> 'Stream Wait Event' OR contains(args, 'wait_on_stream'))
        -- Cuspy finds the event, but never its stream.
        AND (event_stream IS NULL AND event_correlation >= 0) IS NOT true
),

recorded_at AS (
    SELECT trace_id, correlation AS event_correlation, min(start_ns) AS event_recorded_ns
    FROM api_calls
    WHERE _is_event_record(name)
    GROUP BY ALL
)

SELECT
    c.run, c.rank, c.trace_id, c.event_id, c.name, c.start_ns, c.end_ns, k.waits_for,
    (hash(c.pid, c.tid) >> 1)::BIGINT AS thread,
    r.trace_id IS NOT NULL AS has_record,
    r.device, r.stream, r.event_stream, e.event_recorded_ns
FROM api_calls AS c
INNER JOIN kinds AS k USING (name)
LEFT JOIN records AS r ON c.trace_id = r.trace_id AND c.correlation = r.correlation
LEFT JOIN recorded_at AS e ON c.trace_id = e.trace_id AND r.event_correlation = e.event_correlation;
