-- summary: For each rank of a channel without sequence numbers, the tightest shift between its
--   ends and the reference's: for pairs in plain `order`, for `any` pairs within a step, and for
--   those that have `slipped` into another step, as when profilers began to count in different ones.
-- scope: run
WITH calls AS (
    SELECT *, row_number() OVER (PARTITION BY channel, trace_id, launch_step ORDER BY nth) AS place
    FROM _comm_channels
    WHERE seq_number IS NULL
),

samples AS (
    SELECT *, least(events, 24) AS sampled
    FROM calls
    WHERE trace_id = reference_id AND (events <= 24 OR nth * 24 // events > (nth - 1) * 24 // events)
),

candidates AS (
    SELECT
        c.run, c.channel, c.trace_id,
        c.end_ns - s.end_ns AS shift_ns,
        unnest(CASE
            WHEN c.launch_step <> s.launch_step THEN ['slipped'] WHEN c.nth = s.nth THEN ['order', 'any'] ELSE ['any']
        END) AS pairing,
        least(greatest((s.sampled + 2) // 3, 2), s.sampled, c.events) AS quorum
    FROM calls AS c
    INNER JOIN samples AS s USING (channel, signature)
    WHERE c.trace_id <> c.reference_id AND (
        coalesce(c.launch_step = s.launch_step, true)
        -- Clocks are seldom apart by exactly some steps.
        OR c.place = s.place AND abs(c.end_ns - s.end_ns) <= _end_scatter_ns(c.is_on_host)
    ) AND (
        (c.clock = s.clock) IS NOT true OR c.op = 'send_recv' OR NOT _is_rendezvous(c.op)
        OR greatest(c.start_ns, s.start_ns) <= least(c.end_ns, s.end_ns) AND abs(c.end_ns - s.end_ns) <= _one_clock_scatter_ns()
    )
),

-- The narrowest range that holds a third of the samples. It needs no scale to be given.
ranges AS (
    SELECT
        *,
        lead(shift_ns, quorum - 1) OVER (
            PARTITION BY channel, trace_id, pairing ORDER BY shift_ns
        ) - shift_ns AS spread_ns
    FROM candidates
)

SELECT
    run, channel, trace_id, pairing,
    arg_min(shift_ns + spread_ns // 2, (spread_ns // _spread_resolution_ns(), abs(shift_ns))) AS shift_ns,
    min(spread_ns) AS spread_ns
FROM ranges
WHERE spread_ns IS NOT NULL
GROUP BY run, channel, trace_id, pairing;
