-- summary: For channels without sequence numbers: how each rank lines up with the reference.
--   Members of a collective end together, so true pairs differ by one constant, the clocks'
--   offset. Plain order is believed unless another pairing is clearly tighter.
-- scope: run
-- stored: yes
-- grain: run, channel, trace_id
WITH calls AS NOT MATERIALIZED (FROM _comm_channels WHERE seq_number IS NULL),

samples AS (
    SELECT *, least(events, 24) AS sampled
    FROM calls
    WHERE trace_id = reference_id AND (events <= 24 OR nth * 24 // events > (nth - 1) * 24 // events)
),

programs AS (
    SELECT
        run, channel, trace_id, reference_id, events, is_on_host,
        bit_xor(hash(nth, signature)) AS program
    FROM calls
    GROUP BY ALL
),

sides AS (
    SELECT own.*, own.program = reference.program AS is_same_program
    FROM programs AS own
    INNER JOIN programs AS reference
        ON own.channel = reference.channel AND own.reference_id = reference.trace_id
),

candidates AS (
    SELECT
        c.channel, c.trace_id,
        c.end_ns - s.end_ns AS shift_ns,
        unnest(if(c.nth = s.nth, [true, false], [false])) AS is_by_order,
        least(greatest((s.sampled + 2) // 3, 2), s.sampled, c.events) AS quorum
    FROM calls AS c
    INNER JOIN samples AS s USING (channel, signature)
    WHERE c.trace_id <> c.reference_id AND coalesce(c.launch_step = s.launch_step, true)
),

-- The narrowest range that holds a third of the samples. It needs no scale to be given.
tightest AS (
    SELECT
        channel, trace_id, is_by_order,
        arg_min(shift_ns + spread_ns // 2, (spread_ns // 2000, abs(shift_ns))) AS shift_ns,
        min(spread_ns) AS spread_ns
    FROM (
        SELECT
            *,
            lead(shift_ns, quorum - 1) OVER (
                PARTITION BY channel, trace_id, is_by_order ORDER BY shift_ns
            ) - shift_ns AS spread_ns
        FROM candidates
    )
    WHERE spread_ns IS NOT NULL
    GROUP BY channel, trace_id, is_by_order
)

SELECT
    run, channel, trace_id,
    trace_id = reference_id OR coalesce(is_same_program AND (
        ordered.spread_ns <= 4 * any_pairs.spread_ns + if(is_on_host, 2000000, 5000)
        OR abs(ordered.shift_ns - any_pairs.shift_ns) <= 2 * ordered.spread_ns
    ), false) AS is_in_order,
    CASE
        WHEN trace_id = reference_id THEN 0
        WHEN is_in_order THEN ordered.shift_ns
        WHEN any_pairs.spread_ns <= 5000000 THEN any_pairs.shift_ns
    END AS shift_ns
FROM sides
LEFT JOIN (FROM tightest WHERE is_by_order) AS ordered USING (channel, trace_id)
LEFT JOIN (FROM tightest WHERE NOT is_by_order) AS any_pairs USING (channel, trace_id);
