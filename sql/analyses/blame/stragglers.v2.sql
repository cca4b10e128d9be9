-- summary: The ranks that make the others wait, and what they spend the time on.
-- scope: run
-- stored: yes
-- grain: run, rank
-- caveat: A straggler is steadily slower than its peers (`rank_roles`), or belongs to a role whose
--   extra work costs the job. A rank that only passes a delay on is neither, nor are ranks that
--   take turns at being slow. When most peers are slow alike, they are the norm.
-- caveat: In a step, a rank's excess is how much less it is blocked by other ranks than its median
--   peer is, or for a heavy role the median other rank. A slow rank behind a slower one has the
--   excess that would show once that one is fixed.
-- caveat: Each capture's first step is left out when it has others. Profilers start at different
--   moments, so with only first steps a rank is named only for what its late start does not explain.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: is_straggler BOOLEAN Whether it, or its whole role, is steadily slower by
--   `straggler_frac` of a step. NULL when the traces cannot tell: its work does not stand out and most
--   of its communication has untraced or unmatched members, or the excess may be start-up skew or chance.
-- column: excess_ns DOUBLE Its median excess in a step; spread over them where only some communicate.
-- column: caused_wait_ns BIGINT The waiting that it causes a typical peer, over all steps.
-- column: cause VARCHAR For a straggler, the annotation, operator or kernel that exceeds its peers'
--   most, or `untraced host time`. Where the traces cannot tell, the reason.
-- column: cause_kind VARCHAR `annotation`, `operator`, `kernels` or `untraced`.
-- column: cause_excess_ns DOUBLE How much longer that takes in a step; for kernels, all of them.
-- column: last_arrival_frac DOUBLE Share of its collectives at which it came last.
-- column: host VARCHAR Host name, where known.
-- column: role INTEGER As in `rank_roles`.
-- column: device INTEGER The GPU that ran most of its work.
-- column: is_whole_role BOOLEAN Whether a straggler is named for its role, and not for itself.
-- check: caused_wait_ns >= 0
WITH excesses AS (
    SELECT
        b.run, b.rank, is_first,
        if(
            role_size = 1 OR is_stage,
            median(blocked_ns) OVER others, median(blocked_ns) OVER peers
        ) - blocked_ns AS excess_ns
    FROM _blocked_time AS b
    INNER JOIN _chosen_spans AS c USING (run, rank, trace_id, capture, step)
    INNER JOIN rank_roles_v1 USING (run, rank)
    LEFT JOIN _slower_work USING (run, rank)
    WINDOW
        others AS (
            PARTITION BY b.run, b.capture, job_step
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
        ),
        peers AS (
            PARTITION BY b.run, b.capture, job_step, role
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
        )
),

judged AS (
    SELECT
        run, rank,
        -- Where gradients accumulate, one wait is for the excess of several steps.
        greatest(median(e.excess_ns), 0) * if(5 * count(*) <= 3 * any_value(steps), count(*) / any_value(steps), 1)
            AS excess_ns,
        sum(greatest(e.excess_ns, 0))::BIGINT AS caused_wait_ns,
        bool_and(is_first) AND median(e.excess_ns) >= any_value(least_ns) AS may_be_skew
    FROM excesses AS e
    INNER JOIN (SELECT run, rank, count(*) AS steps FROM _chosen_spans GROUP BY ALL) USING (run, rank)
    LEFT JOIN (SELECT DISTINCT run, least_ns FROM _rank_measures) USING (run)
    GROUP BY run, rank
),

arrivals AS (
    SELECT run, rank, avg(is_last_arrival::INTEGER) AS last_arrival_frac
    FROM collectives_v1
    SEMI JOIN _chosen_steps USING (run, capture, step)
    GROUP BY run, rank
),

ranks AS (
    SELECT
        run, rank, host, role, device, last_arrival_frac, w.kind, w.label, w.is_stage,
        w.excess_ns AS cause_excess_ns,
        -- Of a rank that only lags, some work is always a little longer by chance.
        w.excess_ns > greatest(j.excess_ns / 10, s.excess_ns / if(only_lags, 5, 10)) AS has_cause,
        coalesce(is_unmatched OR NOT _is_mostly_seen(matched_frac), false) AND w.rank IS NULL AS is_unseen,
        CASE
            WHEN is_unseen AND is_unmatched THEN 'cannot tell: the collectives of JAX on a CPU are not matched'
            WHEN is_unseen THEN 'cannot tell: an untraced rank or the network'
            WHEN w.rank IS NOT NULL THEN NULL
            WHEN c.rank IS NOT NULL THEN 'cannot tell: its kernels are slower only with no communication beside them'
            WHEN alone.rank IS NOT NULL THEN 'cannot tell: its steps are longer, but no rank communicates'
            WHEN may_be_skew THEN 'cannot tell from start-up skew: record more steps'
            WHEN NOT is_certain THEN 'cannot tell from how much steps vary: record more steps'
        END AS doubt,
        if(is_unseen, NULL, coalesce(j.excess_ns, 0)) AS excess_ns,
        if(is_unseen, NULL, coalesce(j.caused_wait_ns, 0)) AS caused_wait_ns
    FROM rank_roles_v1
    LEFT JOIN judged AS j USING (run, rank)
    LEFT JOIN collective_coverage_v1 USING (run, rank)
    LEFT JOIN _slow_ranks AS s USING (run, rank)
    LEFT JOIN _slower_work AS w USING (run, rank)
    LEFT JOIN _crowded_gpus AS c USING (run, rank)
    LEFT JOIN _lone_laggards AS alone USING (run, rank)
    LEFT JOIN arrivals USING (run, rank)
    LEFT JOIN (SELECT run, count(DISTINCT rank) > 1 AS is_unmatched FROM _xla_host_work WHERE is_collective GROUP BY run) USING (run)
)

SELECT
    run, rank, if(doubt IS NULL, label IS NOT NULL, NULL) AS is_straggler, excess_ns, caused_wait_ns,
    coalesce(doubt, CASE WHEN has_cause THEN label WHEN label IS NOT NULL THEN 'cannot tell' END) AS cause,
    if(has_cause, kind, NULL) AS cause_kind, if(has_cause, cause_excess_ns, NULL) AS cause_excess_ns,
    last_arrival_frac, host, role, device, is_stage AS is_whole_role
FROM ranks
ORDER BY run, excess_ns DESC, rank;
