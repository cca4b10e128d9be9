-- summary: How far each rank's count of steps is from its peers', judged by the steps in which
--   matched calls lie. The solver chains steps as it does clocks.
-- scope: run
-- requires: rows of _comm_matches
-- solver: clocks
-- grain: run, capture, rank
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: rank INTEGER Global rank.
-- column: offset_ns BIGINT Steps, not nanoseconds, by which its count is ahead.
-- column: first_rank INTEGER The lowest rank of its connected set.
WITH calls AS (
    SELECT
        m.capture, m.rank, c.step,
        min(m.rank) OVER one AS other_rank,
        c.step - arg_min(c.step, m.rank) OVER one AS ahead
    FROM _comm_matches AS m
    INNER JOIN _comm_events AS c USING (trace_id, event_id)
    SEMI JOIN (FROM _step_spans WHERE source <> 'whole_trace') USING (trace_id, step)
    -- A stage of a serving pipeline can receive in another step than its neighbour sent.
    WHERE c.is_launched AND NOT m.is_p2p
    WINDOW one AS (PARTITION BY m.collective_id)
),

-- A step has one vote: a rank that has run out of data under DDP's Join answers all later calls in its last.
votes AS (
    SELECT capture, rank, other_rank, ahead, round(sum(weight), 6) AS weight, count(*) AS calls
    FROM (
        SELECT
            *,
            1 / greatest(
                count(*) OVER (PARTITION BY capture, rank, other_rank, step),
                count(*) OVER (PARTITION BY capture, rank, other_rank, step - ahead)
            ) AS weight
        FROM calls
        WHERE rank <> other_rank
    )
    GROUP BY ALL
)

SELECT
    capture, rank, other_rank, false AS is_p2p,
    arg_max(ahead, (weight, -ahead)) AS later_ns, -sum(calls)::BIGINT AS uncertainty_ns
FROM votes
GROUP BY capture, rank, other_rank;
