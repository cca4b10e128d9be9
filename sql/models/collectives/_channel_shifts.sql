-- summary: For channels without sequence numbers: how each rank lines up with the reference.
--   Members of a collective end together, so true pairs differ by one constant, the clocks'
--   offset. Plain order is believed unless another pairing is clearly tighter, which the ends of
--   `_async_transfers` cannot show, nor those of calls in unknown groups, which the reference may not be in.
--   Those are in order if every step has as many on both sides.
-- scope: run
-- requires: rows of _comm_channels
-- stored: yes
-- grain: run, channel, trace_id
-- column: run VARCHAR Run name.
-- column: channel BIGINT A number for the sequence that it is part of.
-- column: trace_id VARCHAR The recording.
-- column: is_in_order BOOLEAN Whether its nth call is the reference's nth.
-- column: shift_ns BIGINT How much later than the reference's its calls end; NULL if nothing fits.
WITH programs AS (
    SELECT
        c.run, channel, trace_id, reference_id, events, is_on_host,
        bit_xor(hash(nth, signature)) AS program,
        if(count(launch_step) > 0, bit_xor(hash(nth, launch_step)), NULL) AS step_program,
        count(async.run) > 0 AS is_async,
        is_async OR bool_or(is_group_unknown AND is_on_host) AS may_end_apart
    FROM _comm_channels AS c
    LEFT JOIN _async_transfers AS async USING (trace_id, event_id)
    WHERE seq_number IS NULL
    GROUP BY ALL
),

sides AS (
    SELECT
        own.*,
        own.program = reference.program AS is_same_program,
        (own.may_end_apart OR reference.may_end_apart) AND own.step_program = reference.step_program AS is_in_step
    FROM programs AS own
    INNER JOIN programs AS reference
        ON own.channel = reference.channel AND own.reference_id = reference.trace_id
),

tightest AS MATERIALIZED (FROM _channel_pairings),

slipped AS (
    SELECT own.*
    FROM (FROM tightest WHERE pairing = 'slipped') AS own
    INNER JOIN sides USING (run, channel, trace_id)
    LEFT JOIN (FROM tightest WHERE pairing = 'any') AS in_step USING (run, channel, trace_id)
    WHERE NOT is_async AND coalesce(
        abs(in_step.shift_ns) > _end_scatter_ns(is_on_host)
        AND own.spread_ns // _spread_resolution_ns() <= in_step.spread_ns // _spread_resolution_ns(),
        true
    )
)

SELECT
    run, channel, trace_id,
    trace_id = reference_id OR coalesce(is_same_program AND slipped.run IS NULL AND (
        is_in_step
        OR ordered.spread_ns <= 4 * any_pairs.spread_ns + _end_scatter_ns(is_on_host)
        OR abs(ordered.shift_ns - any_pairs.shift_ns) <= 2 * ordered.spread_ns
    ), false) AS is_in_order,
    CASE
        WHEN trace_id = reference_id THEN 0
        WHEN is_in_order THEN ordered.shift_ns
        WHEN slipped.run IS NOT NULL THEN slipped.shift_ns
        WHEN any_pairs.spread_ns <= _widest_spread_ns() THEN any_pairs.shift_ns
    END AS shift_ns
FROM sides
LEFT JOIN (FROM tightest WHERE pairing = 'order') AS ordered USING (run, channel, trace_id)
LEFT JOIN (FROM tightest WHERE pairing = 'any') AS any_pairs USING (run, channel, trace_id)
LEFT JOIN slipped USING (run, channel, trace_id);
