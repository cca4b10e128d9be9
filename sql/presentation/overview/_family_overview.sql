-- summary: GPU time by family over all ranks, for `analyze` and the report.
-- scope: run
-- grain: run, family
SELECT
    run, family,
    sum(f.calls)::BIGINT AS calls,
    sum(f.total_ns)::BIGINT AS total_ns,
    sum(f.total_ns) / nullif(sum(sum(f.total_ns)) OVER (PARTITION BY run), 0) AS total_frac,
    arg_max(top_kernel, (f.total_ns, rank)) AS kernel
FROM kernel_families_v1 AS f
GROUP BY run, family
ORDER BY run, total_ns DESC, family;
