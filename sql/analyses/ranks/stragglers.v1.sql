-- summary: The ranks that make the others wait, and what they spend the time on.
-- scope: run
-- stored: yes
-- grain: run, rank
-- param: straggler_frac DOUBLE = 0.05 The least share of a step that a straggler costs.
-- caveat: In a step, a rank's excess is how much less it is blocked by its peers than the median
--   other rank is. A rank that only passes a delay on is blocked as long as any, and has none. A
--   slow rank behind a slower one has the excess that would show once that one is fixed.
-- caveat: When most ranks are slow alike, they are the norm. Each capture's first step is left
--   out when it has others.
-- caveat: Profilers start at different moments. With only first steps to go by, a rank is named
--   only for the excess that its late start does not explain, and only if a cause shows.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: is_straggler BOOLEAN Whether its median excess reaches `straggler_frac`. NULL when the
--   traces cannot tell: most of its communication has untraced or unmatched members, or the excess
--   may be start-up skew.
-- column: excess_ns DOUBLE Its median excess in a step.
-- column: caused_wait_ns BIGINT The waiting that it causes a typical peer, over all steps.
-- column: cause VARCHAR For a straggler, the annotation, operator or kernel that exceeds its peers'
--   most, or `untraced host time`. Where the traces cannot tell, the reason.
-- column: cause_kind VARCHAR `annotation`, `operator`, `kernels` or `untraced`.
-- column: cause_excess_ns DOUBLE How much longer that takes in a step; for kernels, all of them.
-- column: last_arrival_frac DOUBLE Share of its collectives at which it came last.
-- column: host VARCHAR Host name, where known.
-- check: caused_wait_ns >= 0
WITH blocked AS (
    SELECT
        b.*, c.duration_ns, c.is_first,
        if(c.is_first, s.start_ns - t.offset_ns - c.start_ns, 0) AS began_ns
    FROM _blocked_time AS b
    INNER JOIN _chosen_steps AS c USING (run, capture, step)
    INNER JOIN _step_spans AS s USING (trace_id, step)
    INNER JOIN _aligned_traces AS t USING (trace_id)
),

excesses AS (
    SELECT
        run, rank, duration_ns, is_first,
        median(blocked_ns) OVER peers - blocked_ns AS excess_ns,
        greatest(began_ns - median(began_ns) OVER peers, 0) AS skew_ns
    FROM blocked
    WINDOW peers AS (
        PARTITION BY run, capture, step
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
    )
),

judged AS (
    SELECT
        run, rank,
        greatest(median(e.excess_ns), 0) AS excess_ns,
        sum(greatest(e.excess_ns, 0))::BIGINT AS caused_wait_ns,
        coalesce(getvariable('straggler_frac'), 0.05) * median(duration_ns) AS least_ns,
        median(e.excess_ns) >= least_ns AS is_slow,
        median(e.excess_ns - skew_ns) >= least_ns AS is_slow_without_skew,
        bool_and(is_first) AS has_only_first_steps
    FROM excesses AS e
    GROUP BY run, rank
),

-- A slow GPU stretches all its kernels, so they compete with host labels as one.
causes AS (
    SELECT
        run, rank, kind,
        arg_max(label, (per_step_ns - peers_ns, label)) AS label,
        if(kind = 'kernels', sum(per_step_ns - peers_ns), max(per_step_ns - peers_ns)) AS excess_ns
    FROM _work_by_rank
    GROUP BY run, rank, kind
    QUALIFY row_number() OVER (PARTITION BY run, rank ORDER BY excess_ns DESC, kind) = 1
),

arrivals AS (
    SELECT run, rank, avg(is_last_arrival::INTEGER) AS last_arrival_frac
    FROM collectives_v1
    SEMI JOIN _chosen_steps USING (run, capture, step)
    GROUP BY run, rank
),

ranks AS (
    SELECT
        run, rank, host,
        coalesce(matched_frac < 0.5, false) AS is_unseen,
        is_slow AND (NOT is_slow_without_skew OR (has_only_first_steps AND c.label IS NULL))
            AS may_be_skew,
        if(is_unseen OR may_be_skew, NULL, coalesce(is_slow, false)) AS is_straggler,
        c.label, c.kind, c.excess_ns AS cause_excess_ns,
        if(is_unseen, NULL, coalesce(judged.excess_ns, 0)) AS excess_ns,
        if(is_unseen, NULL, coalesce(judged.caused_wait_ns, 0)) AS caused_wait_ns
    FROM (SELECT run, rank, max(host) AS host FROM traces_v1 GROUP BY ALL)
    LEFT JOIN judged USING (run, rank)
    LEFT JOIN collective_coverage_v1 USING (run, rank)
    LEFT JOIN (
        SELECT causes.*
        FROM causes
        INNER JOIN judged USING (run, rank)
        WHERE causes.excess_ns > judged.excess_ns / 10
    ) AS c USING (run, rank)
)

SELECT
    r.run, r.rank, is_straggler, r.excess_ns, caused_wait_ns,
    CASE
        WHEN is_unseen THEN 'cannot tell: an untraced rank or the network'
        WHEN may_be_skew THEN 'cannot tell from start-up skew: record more steps'
        WHEN is_straggler THEN coalesce(label, 'cannot tell')
    END AS cause,
    if(is_straggler, kind, NULL) AS cause_kind,
    if(is_straggler, r.cause_excess_ns, NULL) AS cause_excess_ns,
    last_arrival_frac, host
FROM ranks AS r
LEFT JOIN arrivals AS a ON r.run = a.run AND r.rank = a.rank
ORDER BY r.run, r.excess_ns DESC, r.rank;
