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
        m.capture, m.rank, m.is_p2p, c.op,
        min(m.rank) OVER one AS other_rank,
        c.end_ns - arg_min(c.end_ns, m.rank) OVER one AS later_ns,
        -- Over gloo neither side of a transfer ends before the other has begun.
        c.start_ns - arg_min(c.end_ns, m.rank) OVER one AS least_ns,
        c.end_ns - arg_min(c.start_ns, m.rank) OVER one AS most_ns,
        count(async.run) OVER one > 0 AS is_async,
        min(host) OVER one = max(host) OVER one AS is_one_host
    FROM _comm_matches AS m
    INNER JOIN (
        SELECT *, count(*) OVER (PARTITION BY trace_id, fused_id) > 1 AS is_fused FROM _comm_events
    ) AS c USING (trace_id, event_id)
    INNER JOIN traces_v1 USING (trace_id)
    LEFT JOIN _async_transfers AS async USING (trace_id, event_id)
    WHERE NOT c.is_fused AND (_is_rendezvous(c.op) OR m.is_p2p)
    WINDOW one AS (PARTITION BY m.collective_id)
),

pairs AS MATERIALIZED (
    SELECT *, bool_or(is_async) OVER (PARTITION BY capture, rank, other_rank, is_p2p) AS has_async
    FROM ends
    WHERE rank <> other_rank
),

-- The bounds that a receive's end sets are the close ones, since receivers tend to wait.
bounds AS (
    SELECT
        capture, rank, other_rank,
        max(least_ns) AS low_ns,
        min(most_ns) AS high_ns,
        list_avg([max(least_ns) FILTER (op = 'send'), min(most_ns) FILTER (op = 'recv')])::BIGINT AS likely_ns,
        bool_or(is_one_host) AS is_one_host,
        (1.5 * mad(later_ns::DOUBLE))::BIGINT AS scatter_ns,
        -- In an exchange, both sides wait at once, and so the ends of both directions agree.
        if(
            abs(median(later_ns) FILTER (op = 'send') - median(later_ns) FILTER (op = 'recv')) < _end_scatter_ns(true),
            median(later_ns)::BIGINT, NULL
        ) AS agreed_ns
    FROM pairs
    WHERE has_async
    GROUP BY ALL
)

SELECT
    capture, rank, other_rank, true AS is_p2p,
    CASE
        WHEN is_one_host AND 0 BETWEEN low_ns AND high_ns THEN 0
        ELSE list_sort([low_ns, coalesce(agreed_ns, likely_ns), high_ns])[2]
    END AS later_ns,
    greatest(least(abs(high_ns - low_ns) // 2, if(agreed_ns IS NULL, NULL, scatter_ns)), 500) AS uncertainty_ns
FROM bounds
UNION ALL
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
FROM (SELECT *, if(is_p2p, op, '') AS op_side FROM pairs WHERE NOT has_async)
GROUP BY capture, rank, other_rank, is_p2p, op_side;
