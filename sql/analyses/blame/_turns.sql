-- summary: Long batches, and stalls, summed up over the steps in which a rank had one. Where one
--   label or rank, or several long stalls, have nearly all the time, the other steps are only noise beside it.
-- scope: run
-- requires: rows of _surpluses
-- stored: yes
-- grain: run, code
-- column: run VARCHAR Run name.
-- column: code VARCHAR `work_imbalance` or `host_stalls`.
-- column: slow_steps BIGINT Steps that have it.
-- column: slow_ranks BIGINT Ranks that have it.
-- column: rank INTEGER The lowest of those.
-- column: surplus_ns DOUBLE Its median in those steps.
-- column: total_ns DOUBLE Its sum over all steps.
-- column: kind VARCHAR As in `_surpluses`.
-- column: label VARCHAR The work that has most of it.
-- column: lasting_from BIGINT The first of the steps in a row in which one rank has slowed down.
-- column: lasting_to BIGINT The last of those, if it is quick again afterwards.
WITH weighed AS (
    SELECT
        *,
        sum(surplus_ns) OVER (PARTITION BY run, code, label) AS label_ns,
        sum(surplus_ns) OVER (PARTITION BY run, code, rank) AS rank_ns,
        sum(surplus_ns) OVER (PARTITION BY run, code) AS total_ns,
        10 * surplus_ns >= max(surplus_ns) OVER (PARTITION BY run, code) AS is_long
    FROM _surpluses
),

telling AS (
    FROM weighed
    WINDOW whole AS (PARTITION BY run, code)
    QUALIFY
        (label_ns = max(label_ns) OVER whole OR max(label_ns) OVER whole < 0.8 * total_ns)
        AND (rank_ns = max(rank_ns) OVER whole OR max(rank_ns) OVER whole < 0.8 * total_ns)
        AND (
            is_long OR code <> 'host_stalls' OR count(*) FILTER (is_long) OVER whole < 2
            OR sum(surplus_ns) FILTER (is_long) OVER whole < 0.8 * total_ns
        )
),

summed AS MATERIALIZED (
    SELECT
        run, code, count(*) AS slow_steps, count(DISTINCT rank) AS slow_ranks, min(rank) AS rank,
        median(t.surplus_ns) AS surplus_ns, any_value(t.total_ns) AS total_ns,
        arg_max(kind, (label_ns, label)) AS kind, arg_max(label, (label_ns, label)) AS label,
        if(
            slow_ranks = 1 AND count(*) >= 3 AND min(capture) = max(capture)
            AND min(step) + count(*) - 1 = max(step) AND count(*) < any_value(steps),
            {capture: min(capture), first: min(step), last: max(step), ends: max(step) < any_value(last_step) OR NOT bool_and(is_last_capture)},
            NULL
        ) AS stretch
    FROM telling AS t
    INNER JOIN (
        SELECT run, capture, max(step) AS last_step, any_value(steps) AS steps, capture = max(capture) OVER (PARTITION BY run) AS is_last_capture
        FROM _chosen_steps
        GROUP BY run, capture
    ) USING (run, capture)
    GROUP BY run, code
),

-- One rank has it in every step of a stretch. It has slowed down, unless it is its peers that have less to do, or
-- batches vary so much that it may have drawn long ones.
slowed AS (
    SELECT run, code, min(stretch.first) AS lasting_from, min(stretch.last) FILTER (stretch.ends) AS lasting_to
    FROM (
        SELECT
            run, code, stretch, time_ns, m.rank = s.rank AS is_own,
            capture = stretch.capture AND job_step BETWEEN stretch.first AND stretch.last AS is_within
        FROM summed AS s
        INNER JOIN _rank_measures AS m USING (run)
        WHERE stretch IS NOT NULL AND part = 'own'
        QUALIFY bool_or(is_own) OVER (PARTITION BY run, code, role)
    )
    GROUP BY run, code
    HAVING
        median(time_ns) FILTER (is_own AND is_within) - median(time_ns) FILTER (is_own AND NOT is_within)
        > 3 * greatest(median(time_ns) FILTER (NOT is_own AND NOT is_within) - median(time_ns) FILTER (NOT is_own AND is_within), 0)
        AND count(*) FILTER (is_own AND NOT is_within) >= 2
        AND min(time_ns) FILTER (is_own AND is_within) - median(time_ns) FILTER (NOT (is_own AND is_within))
        > 8 * mad(time_ns::DOUBLE) FILTER (NOT (is_own AND is_within))
)

SELECT * EXCLUDE (stretch) FROM summed LEFT JOIN slowed USING (run, code);
