-- summary: Ranks that are slower than their peers, step after step. Each rank's steps are sorted
--   and held against the peers' sorted steps, so that long batches and pauses that come to every
--   rank in turn cancel out.
-- scope: run
-- requires: rows of _rank_measures
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: excess_ns DOUBLE Its own time beyond its peers', in a usual step.
-- column: is_certain BOOLEAN Whether that is more than chance would give, as much as steps vary.
-- column: only_lags BOOLEAN Whether it is behind in every step, though it has little more work.
-- column: is_masked BOOLEAN Whether only its kernels show it, since its peers spend the difference in transfers.
WITH paired AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY run, rank, part ORDER BY time_ns, capture, step) AS place,
        count(*) OVER (PARTITION BY run, rank, part) AS steps,
        time_ns - median(time_ns) OVER peers AS ahead_ns,
        median(blocked_ns) OVER peers - blocked_ns AS awaited_ns
    FROM _rank_measures
    WINDOW peers AS (
        PARTITION BY run, role, part, capture, job_step
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
    )
),

sorted AS MATERIALIZED (
    SELECT
        *,
        time_ns - median(time_ns) OVER (
            PARTITION BY run, role, part, steps, place
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
        ) AS excess_ns,
        time_ns - lag(time_ns) OVER (own ORDER BY time_ns) AS spacing_ns,
        ahead_ns - lag(ahead_ns) OVER (own ORDER BY ahead_ns) AS paired_spacing_ns,
        -- Loads that take a few values, as with one busy expert at a time, mostly have no spacing at all.
        if(part = 'kernels' AND steps >= 5 AND min(ahead_ns) OVER own < 0 AND max(ahead_ns) OVER own > 0, 1.5 / steps * least(
            quantile_cont(time_ns, 0.75) OVER own - quantile_cont(time_ns, 0.25) OVER own,
            quantile_cont(ahead_ns, 0.75) OVER own - quantile_cont(ahead_ns, 0.25) OVER own
        ), 0) AS mean_spacing_ns
    FROM paired
    WINDOW own AS (PARTITION BY run, rank, part)
),

-- The usual spacing of n sorted values is their deviation times 2/n, and spikes do not move it. Where
-- all ranks vary together, their differences vary less.
-- The margin grows with the ranks that could be unlucky, and where few values show the deviation.
chance AS (
    SELECT
        run, role, part,
        coalesce(least(quantile_disc(spacing_ns, 0.5), quantile_disc(paired_spacing_ns, 0.5)), 0) AS usual_spacing_ns,
        if(10 * usual_spacing_ns < median(mean_spacing_ns), median(mean_spacing_ns), usual_spacing_ns)
        * sqrt(max(steps)) / 2 * (2.5 + sqrt(ln(count(DISTINCT rank)))) AS unusual_ns,
        unusual_ns * (1 + 6 / greatest((max(steps) - 1) * (count(DISTINCT rank) - 1), 1)) AS chance_ns
    FROM sorted
    GROUP BY run, role, part
),

-- A rank whose host is behind stays behind while the others' GPUs wait for it.
lagging AS (
    SELECT run, rank
    FROM (
        SELECT run, rank, least_ns, max(ahead_ns) FILTER (part = 'own') AS late_ns,
            sum(greatest(ahead_ns, 0)) FILTER (part <> 'own') AS worked_ns
        FROM sorted
        WHERE is_seen
        GROUP BY run, rank, capture, step, least_ns
    )
    GROUP BY run, rank
    HAVING count(*) > 1 AND bool_and(late_ns >= greatest(least_ns, 2 * worked_ns))
),

judged AS (
    SELECT
        run, rank, part, least_ns,
        median(excess_ns) AS usual_ns,
        -- Batches vary by a factor, so long ones lie further apart than usual ones.
        chance_ns * if(
            part IN ('kernels', 'host'), sqrt(greatest(median(time_ns / nullif(time_ns - excess_ns, 0)), 1)), 1
        ) AS margin_ns,
        -- Its best steps must be slow too.
        part <> 'own' AND usual_ns >= greatest(least_ns / 2, 0.75 * unusual_ns)
        AND any_value(excess_ns) FILTER (place = 1 + steps // 5) >= usual_ns / 3 AS is_steady
    FROM sorted
    INNER JOIN chance USING (run, role, part)
    -- In a lone step, a rank that began early can take longer and still keep nobody waiting.
    -- Whom the others waited for shows only in matched calls.
    WHERE steps > 1 OR (is_seen AND awaited_ns >= least_ns)
    GROUP BY run, rank, part, least_ns, unusual_ns, chance_ns
),

slow AS (
    SELECT
        run, rank,
        only_lags OR coalesce(bool_or(is_steady AND usual_ns >= margin_ns), false) AS is_certain,
        only_lags,
        max(usual_ns) FILTER (part = 'own') < any_value(least_ns) AS is_masked,
        max(usual_ns) FILTER (part = 'own') AS own_ns,
        max(usual_ns) FILTER (part = 'kernels' AND is_steady AND usual_ns >= greatest(margin_ns, least_ns)) AS kernels_ns
    FROM (SELECT *, (run, rank) IN (FROM lagging) AS only_lags FROM judged)
    GROUP BY run, rank, only_lags
    HAVING if(is_masked, kernels_ns IS NOT NULL, NOT is_masked AND (only_lags OR bool_or(is_steady)))
)

-- Beside a plain straggler, the peers' time is spent waiting for that one.
SELECT run, rank, if(is_masked, kernels_ns, own_ns) AS excess_ns, is_certain, only_lags, is_masked
FROM slow
QUALIFY NOT is_masked OR bool_and(is_masked) OVER (PARTITION BY run);
