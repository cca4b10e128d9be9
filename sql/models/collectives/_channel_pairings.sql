-- summary: For each rank of a channel without sequence numbers, the tightest shift between its
--   ends and the reference's: once for pairs in plain order, and once for any pairs.
-- scope: run
WITH calls AS NOT MATERIALIZED (FROM _comm_channels WHERE seq_number IS NULL),

samples AS (
    SELECT *, least(events, 24) AS sampled
    FROM calls
    WHERE trace_id = reference_id AND (events <= 24 OR nth * 24 // events > (nth - 1) * 24 // events)
),

candidates AS (
    SELECT
        c.run, c.channel, c.trace_id,
        c.end_ns - s.end_ns AS shift_ns,
        unnest(if(c.nth = s.nth, [true, false], [false])) AS is_by_order,
        least(greatest((s.sampled + 2) // 3, 2), s.sampled, c.events) AS quorum
    FROM calls AS c
    INNER JOIN samples AS s USING (channel, signature)
    WHERE c.trace_id <> c.reference_id AND coalesce(c.launch_step = s.launch_step, true)
),

-- The narrowest range that holds a third of the samples. It needs no scale to be given.
ranges AS (
    SELECT
        *,
        lead(shift_ns, quorum - 1) OVER (
            PARTITION BY channel, trace_id, is_by_order ORDER BY shift_ns
        ) - shift_ns AS spread_ns
    FROM candidates
)

SELECT
    run, channel, trace_id, is_by_order,
    arg_min(shift_ns + spread_ns // 2, (spread_ns // _spread_resolution_ns(), abs(shift_ns))) AS shift_ns,
    min(spread_ns) AS spread_ns
FROM ranges
WHERE spread_ns IS NOT NULL
GROUP BY run, channel, trace_id, is_by_order;
