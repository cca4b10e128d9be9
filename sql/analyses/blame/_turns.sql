-- summary: Long batches, and stalls, summed up over the steps in which a rank had one. Where one
--   label has nearly all the time, the steps with other labels are only noise beside it.
-- scope: run
-- requires: rows of _surpluses
-- grain: run, code
WITH weighed AS (
    SELECT
        *,
        sum(surplus_ns) OVER (PARTITION BY run, code, label) AS label_ns,
        sum(surplus_ns) OVER (PARTITION BY run, code) AS total_ns
    FROM _surpluses
),

telling AS (
    FROM weighed
    WINDOW whole AS (PARTITION BY run, code)
    QUALIFY label_ns = max(label_ns) OVER whole OR max(label_ns) OVER whole < 0.8 * total_ns
)

SELECT
    run, code, count(*) AS slow_steps, count(DISTINCT rank) AS slow_ranks, min(rank) AS rank,
    median(t.surplus_ns) AS surplus_ns, any_value(t.total_ns) AS total_ns,
    arg_max(kind, (label_ns, label)) AS kind, arg_max(label, (label_ns, label)) AS label
FROM telling AS t
GROUP BY run, code;
