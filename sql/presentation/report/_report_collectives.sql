-- summary: The 200 costliest kinds of collective. Groups of one size are taken together.
-- scope: run
SELECT
    run, op, size_bytes, group_size,
    sum(b.calls)::BIGINT AS calls,
    sum(b.total_ns)::BIGINT AS transfer_ns,
    median(b.median_ns) AS median_ns,
    median(b.bus_gb_per_s) AS bus_gb_per_s,
    is_lower_bound
FROM collective_bandwidth_v1 AS b
GROUP BY run, op, size_bytes, group_size, is_lower_bound
QUALIFY row_number() OVER (PARTITION BY run ORDER BY transfer_ns DESC, op, size_bytes) <= 200
ORDER BY run, transfer_ns DESC, op, size_bytes;
