-- summary: GPU time by rank. Of more than 16 ranks: the five that compute most, the five that
--   compute least, and the median.
-- scope: run
WITH by_rank AS (
    SELECT
        run, rank,
        compute_ns / span_ns AS compute_frac,
        exposed_comm_ns / span_ns AS exposed_comm_frac,
        (busy_ns - compute_ns - exposed_comm_ns) / span_ns AS memory_frac,
        (span_ns - busy_ns) / span_ns AS idle_frac
    FROM (SELECT run, rank, sum(COLUMNS('_ns$')) FROM _shown_gpu_time GROUP BY ALL)
    WHERE span_ns > 0
),

placed AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY run ORDER BY compute_frac DESC, rank) AS place,
        count(*) OVER (PARTITION BY run) AS ranks
    FROM by_rank
)

SELECT * EXCLUDE (place, ranks), ranks > 16 AND place = ranks // 2 AS is_median
FROM placed
WHERE ranks <= 16 OR place <= 5 OR place > ranks - 5 OR place = ranks // 2
ORDER BY run, if(ranks <= 16, rank, place);
