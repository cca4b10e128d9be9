-- summary: How each kernel's total time differs between ranks, the widest difference first.
-- scope: run
-- grain: run, name, kind
-- caveat: A communication kernel is longest on the ranks that wait, not on the one that is late.
-- empty: No GPU activity was recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: name VARCHAR Full name.
-- column: kind VARCHAR As in `gpu_events`.
-- column: rank_count INTEGER Ranks that ran it.
-- column: min_ns BIGINT The least total on one of them.
-- column: median_ns DOUBLE The median total.
-- column: max_ns BIGINT The greatest total.
-- column: spread_ns BIGINT Greatest minus least.
-- column: slowest_rank INTEGER The rank with the greatest total.
-- column: fastest_rank INTEGER The rank with the least.
-- check: median_ns BETWEEN min_ns AND max_ns
SELECT
    run, name, kind,
    count(*)::INTEGER AS rank_count,
    min(total_ns) AS min_ns,
    median(total_ns) AS median_ns,
    max(total_ns) AS max_ns,
    max(total_ns) - min(total_ns) AS spread_ns,
    arg_max(rank, (total_ns, -rank)) AS slowest_rank,
    arg_min(rank, (total_ns, rank)) AS fastest_rank
FROM kernel_stats_v1
GROUP BY run, name, kind
ORDER BY run, spread_ns DESC, max(total_ns) DESC, name;
