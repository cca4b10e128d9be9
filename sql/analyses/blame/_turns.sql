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
-- column: is_one_label BOOLEAN Whether that has over half of it.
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
    SELECT *, label_ns = max(label_ns) OVER whole AS is_chief
    FROM weighed
    WINDOW whole AS (PARTITION BY run, code)
    QUALIFY
        (is_chief OR max(label_ns) OVER whole < 0.8 * total_ns)
        AND (rank_ns = max(rank_ns) OVER whole OR max(rank_ns) OVER whole < 0.8 * total_ns)
        AND (
            is_long OR code <> 'host_stalls' OR count(*) FILTER (is_long) OVER whole < 2
            OR sum(surplus_ns) FILTER (is_long) OVER whole < 0.8 * total_ns
        )
)

SELECT
    run, code, count(*) AS slow_steps, count(DISTINCT rank) AS slow_ranks, min(rank) AS rank,
    median(surplus_ns) AS surplus_ns, any_value(total_ns) AS total_ns,
    arg_max(kind, (label_ns, label)) AS kind, arg_max(label, (label_ns, label)) AS label,
    coalesce(2 * sum(label_surplus_ns) FILTER (is_chief) > sum(surplus_ns), false) AS is_one_label
FROM telling
GROUP BY run, code;
