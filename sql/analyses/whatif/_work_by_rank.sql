-- summary: Work per step under each label on each rank, beside what the other ranks spend on it.
-- scope: run
-- requires: rows of runs WHERE rank_count > 1
-- stored: yes
-- grain: run, rank, kind, label
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: kind VARCHAR As in `_work`.
-- column: label VARCHAR What is compared between ranks.
-- column: per_step_ns DOUBLE Its mean in a step.
-- column: mean_ns DOUBLE The mean over all ranks.
-- column: peers_ns DOUBLE The median of the other ranks.
WITH stepped AS (
    SELECT t.run, t.rank, trace_id, step
    FROM _step_spans
    INNER JOIN _aligned_traces AS t USING (trace_id)
    SEMI JOIN _chosen_steps AS c ON t.run = c.run AND t.capture = c.capture AND _step_spans.step = c.step
),

ranks AS (
    SELECT run, rank, count(*) AS steps, count(*) OVER (PARTITION BY run) AS ranks
    FROM stepped
    GROUP BY run, rank
),

totals AS (
    SELECT run, rank, kind, label, ranks, sum(work_ns) / steps AS per_step_ns
    FROM _work
    SEMI JOIN stepped USING (trace_id, step)
    INNER JOIN ranks USING (run, rank)
    GROUP BY run, rank, kind, label, ranks, steps
)

SELECT
    * EXCLUDE (ranks),
    avg(per_step_ns) OVER alike AS mean_ns,
    -- What most other ranks never do, the median rank spends no time on.
    if(
        2 * (count(*) OVER alike - 1) >= ranks - 1,
        median(per_step_ns) OVER (
            alike ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
        ),
        0
    ) AS peers_ns
FROM totals
WHERE ranks > 1
WINDOW alike AS (PARTITION BY run, kind, label);
