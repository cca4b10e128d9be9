-- summary: Which ranks run the same program: one of two spends half its time or more under labels
--   that the other has too, and not only for a moment. Extra work, such as logging on rank 0, makes no other program;
--   never to run a backward pass does, as on an actor or a parameter server.
-- scope: run
-- requires: rows of _step_work
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: program INTEGER A rank that stands for it.
WITH totals AS MATERIALIZED (
    SELECT
        run, rank, has_backward, label_id, sum(work_ns) AS label_ns,
        sum(work_ns) / sum(sum(work_ns)) OVER (PARTITION BY run, rank) AS share
    FROM _step_work
    LEFT JOIN _training_ranks USING (run, rank)
    WHERE is_chosen AND part = if(run IN (SELECT run FROM _step_work WHERE part = 'kernels'), 'kernels', 'host')
    GROUP BY run, rank, has_backward, label_id
),

-- Each rank is held against one rank for each largest label, and not against all.
examples AS (
    SELECT run, min(rank) AS rank
    FROM (SELECT run, rank, has_backward, arg_max(label_id, (share, label_id)) AS label_id FROM totals GROUP BY ALL)
    GROUP BY run, has_backward, label_id
),

-- Materialized, or DuckDB would pair all ranks first and keep the examples afterwards.
of_examples AS MATERIALIZED (FROM totals SEMI JOIN examples USING (run, rank)),

alike AS MATERIALIZED (
    SELECT own.run, own.rank, other.rank AS example
    FROM totals AS own
    INNER JOIN of_examples AS other USING (run, label_id)
    WHERE coalesce(own.has_backward = other.has_backward, true)
    GROUP BY ALL
    -- A rank that generates may use a trainer's kernel for one prompt.
    HAVING greatest(
        sum(own.share) FILTER (20 * other.label_ns >= own.label_ns), sum(other.share) FILTER (20 * own.label_ns >= other.label_ns)
    ) >= 0.5
)

-- Two ranks with different extra work are alike through a third that has none.
SELECT own.run, own.rank, min(coalesce(program, own.example)) AS program
FROM alike AS own
LEFT JOIN (SELECT run, rank AS example, min(alike.example) AS program FROM alike GROUP BY run, rank) USING (run, example)
GROUP BY own.run, own.rank;
