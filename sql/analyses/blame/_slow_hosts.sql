-- summary: Stragglers on which most of the code that launches kernels is slower alike. The host itself is slow then.
-- scope: run
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: host_ratio DOUBLE How many times as long that code takes as on its peers.
-- column: host_excess_ns DOUBLE What that adds to a step.
WITH launching AS (FROM _peer_work WHERE is_chosen AND part = 'launching'),

-- More operators in more time are no slow host.
as_busy AS (
    SELECT run, rank
    FROM launching
    GROUP BY run, role, rank, is_slow
    QUALIFY is_slow AND sum(nodes) < 1.1 * median(sum(nodes)) FILTER (NOT is_slow) OVER (PARTITION BY run, role)
),

by_label AS (
    SELECT run, rank, label_id, sum(work_ns) AS own_ns, sum(peers_ns) AS usual_ns
    FROM launching
    SEMI JOIN as_busy USING (run, rank)
    WHERE peers_ns > 0
    GROUP BY ALL
)

-- Weighted by time, so that neither one slow place nor many tiny ones decide.
SELECT run, rank, sum(own_ns) / sum(usual_ns) AS host_ratio, sum(own_ns - usual_ns) / any_value(steps) AS host_excess_ns
FROM by_label
INNER JOIN (SELECT run, rank, count(*) AS steps FROM _chosen_spans GROUP BY ALL) USING (run, rank)
GROUP BY run, rank
HAVING
    host_ratio >= 1.15 AND count(*) >= 3 AND max(own_ns - usual_ns) < 0.8 * sum(own_ns - usual_ns)
    AND sum(usual_ns) FILTER (own_ns / usual_ns >= 1.1) >= 0.8 * sum(usual_ns);
