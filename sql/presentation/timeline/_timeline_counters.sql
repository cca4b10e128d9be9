-- summary: Queue length, copy bandwidth and memory, each with the value it had as a window began.
-- scope: run
WITH points AS (
    SELECT
        trace_id, device, concat_ws(' ', 'queue of stream', stream) AS name, 'length' AS series,
        at_ns, arg_max(length, (-change, event_id))::DOUBLE AS value
    FROM queue_length_series_v1
    GROUP BY trace_id, device, stream, at_ns
    UNION ALL
    SELECT trace_id, device, direction || ' bandwidth', 'GB/s', at_ns, gb_per_s
    FROM copy_bandwidth_series_v1
    -- Of copies without a size, only the zeros between them would be drawn.
    QUALIFY max(gb_per_s) OVER (PARTITION BY trace_id, device, direction) > 0
    UNION ALL
    SELECT
        trace_id, device, unnest(['allocated memory', 'reserved memory']), 'bytes', at_ns,
        unnest([allocated_bytes, reserved_bytes])
    FROM memory_series_v1
    QUALIFY event_id = max(event_id) OVER (PARTITION BY trace_id, device, at_ns)
),

held AS (
    SELECT *, lead(at_ns) OVER (PARTITION BY trace_id, device, name ORDER BY at_ns) AS until_ns
    FROM points
    SEMI JOIN _timeline_windows USING (trace_id)
    WHERE value IS NOT NULL
),

shown AS (
    SELECT DISTINCT
        w.run, w.rank, h.device, h.name, h.series, h.value,
        greatest(h.at_ns - w.offset_ns, w.from_ns, o.origin_ns) AS at_ns
    FROM held AS h
    INNER JOIN _timeline_windows AS w USING (trace_id)
    INNER JOIN _timeline_origin AS o USING (run)
    WHERE
        h.at_ns - w.offset_ns < w.to_ns
        AND coalesce(h.until_ns - w.offset_ns > greatest(w.from_ns, o.origin_ns), true)
),

processes AS (SELECT DISTINCT run, rank, device, pid FROM _timeline_slices)

-- A device that ran nothing has no process, so its counters join the rank's first.
SELECT
    s.run, coalesce(own.pid, first_of_rank.pid) AS pid,
    if(own.pid IS NULL, coalesce('GPU ' || s.device, 'host') || ' ' || s.name, s.name) AS name,
    NULL::VARCHAR AS counter_id, s.at_ns, s.series, s.value
FROM shown AS s
INNER JOIN (SELECT run, rank, min(pid) AS pid FROM processes GROUP BY ALL) AS first_of_rank
    USING (run, rank)
LEFT JOIN processes AS own
    ON s.run = own.run AND s.rank = own.rank AND s.device IS NOT DISTINCT FROM own.device
ORDER BY ALL;
