-- summary: Differences between the clocks of pairs of ranks, chained into one offset for each.
-- scope: run
-- requires: rows of _comm_matches
-- solver: clocks
-- grain: run, capture, rank
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: rank INTEGER Global rank.
-- column: offset_ns BIGINT Subtract it to align.
-- column: uncertainty_ns BIGINT Summed along the chain.
-- column: first_rank INTEGER The lowest rank of the connected set.
WITH ends AS (
    SELECT
        m.capture, m.rank, m.is_p2p, c.op, c.end_ns,
        min(m.rank) OVER one AS other_rank,
        c.end_ns - arg_min(c.end_ns, m.rank) OVER one AS later_ns
    FROM _comm_matches AS m
    INNER JOIN (
        SELECT *, count(*) OVER (PARTITION BY trace_id, fused_id) > 1 AS is_fused FROM _comm_events
    ) AS c USING (trace_id, event_id)
    WHERE NOT c.is_fused AND (_is_rendezvous(c.op) OR m.is_p2p)
    WINDOW one AS (PARTITION BY m.collective_id)
)

SELECT
    capture, rank, other_rank, is_p2p,
    -- A send may end long before its receive, so only the closest pairs show the clocks.
    CASE
        WHEN NOT is_p2p THEN median(later_ns)
        WHEN op_side = 'recv' THEN quantile_disc(later_ns, 0.1)
        ELSE quantile_disc(later_ns, 0.9)
    END::BIGINT AS later_ns,
    -- The scatter of the ends. One or two samples show none, and are not trusted for that.
    greatest(1.5 * mad(later_ns::DOUBLE), if(count(*) < 3, 10000, 500))::BIGINT AS uncertainty_ns
FROM (SELECT *, if(is_p2p, op, '') AS op_side FROM ends WHERE rank <> other_rank)
GROUP BY capture, rank, other_rank, is_p2p, op_side;
