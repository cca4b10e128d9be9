-- summary: GPU time in `analyze`: every GPU of a small job, or the extremes and the middle.
-- scope: run
WITH by_rank AS (
    SELECT
        run, rank, device, span_ns,
        count(*) OVER (PARTITION BY run, rank) > 1 AS has_several,
        compute_ns / nullif(span_ns, 0) AS compute_frac,
        exposed_comm_ns / nullif(span_ns, 0) AS exposed_comm_frac,
        (span_ns - busy_ns) / nullif(span_ns, 0) AS idle_frac,
        1 - exposed_comm_ns / nullif(comm_ns, 0) AS overlap_frac
    FROM _shown_gpu_time
),

ordered AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY run ORDER BY compute_frac DESC, rank, device) AS place,
        count(*) OVER (PARTITION BY run) AS ranks
    FROM by_rank
)

SELECT
    run,
    rank || if(has_several, concat(', GPU ', device), '') || CASE
        WHEN ranks <= 4 THEN ''
        WHEN place = 1 THEN ' (most compute)'
        WHEN place = ranks THEN ' (least)'
        ELSE ' (median)'
    END AS rank,
    span_ns, compute_frac, exposed_comm_frac, idle_frac, overlap_frac
FROM ordered
WHERE ranks <= 4 OR place IN (1, (ranks + 1) // 2, ranks)
ORDER BY run, if(ranks <= 4, ordered.rank, place), device;
