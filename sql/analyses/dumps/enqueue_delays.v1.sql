-- summary: Who enqueues late: how long after its group's first member each rank makes its calls.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, group_id, rank
-- caveat: These are host clocks, so drift between hosts counts as delay. With NCCL the host runs
--   ahead of the GPU, and a late enqueue may cost nothing.
-- empty: No collective appears in the dumps of two ranks.
-- column: run VARCHAR Run name.
-- column: process_group VARCHAR The group's name.
-- column: rank INTEGER Global rank.
-- column: collectives BIGINT Collectives that it shares with another dump.
-- column: last_frac DOUBLE Share of them that it enqueued last.
-- column: total_delay_ns BIGINT Sum of its delays after the first member.
-- column: median_delay_ns DOUBLE Their median.
-- column: max_delay_ns BIGINT The longest.
-- column: group_id VARCHAR The row in `dump_groups`.
-- check: last_frac BETWEEN 0 AND 1 AND max_delay_ns >= 0
WITH calls AS NOT MATERIALIZED (
    SELECT run, process_group, group_id, rank, seq, created_at_ns
    FROM _dump_calls
    WHERE NOT is_point_to_point AND batch_position = 0 AND created_at_ns IS NOT NULL
),

shared AS (
    SELECT run, group_id, seq, min(created_at_ns) AS first_ns, max(created_at_ns) AS last_ns
    FROM calls
    GROUP BY ALL
    HAVING count(*) > 1
)

SELECT
    run, process_group, rank,
    count(*) AS collectives,
    avg((created_at_ns = last_ns)::INTEGER) AS last_frac,
    sum(created_at_ns - first_ns)::BIGINT AS total_delay_ns,
    median(created_at_ns - first_ns) AS median_delay_ns,
    max(created_at_ns - first_ns) AS max_delay_ns,
    group_id
FROM calls
INNER JOIN shared USING (run, group_id, seq)
GROUP BY run, process_group, rank, group_id
ORDER BY run, total_delay_ns DESC, group_id, rank;
