-- summary: The 200 costliest kinds of collective. Groups of one size are taken together.
-- scope: run
-- requires: rows of _comm_events
-- grain: run, op, size_bytes, group_size, is_lower_bound
-- column: run VARCHAR Run name.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: size_bytes BIGINT The whole buffer.
-- column: group_size INTEGER Members.
-- column: calls BIGINT Number of calls.
-- column: transfer_ns BIGINT Summed transfers.
-- column: median_ns DOUBLE The median transfer.
-- column: bus_gb_per_s DOUBLE Bus bandwidth.
-- column: is_lower_bound BOOLEAN As in `collective_bandwidth`.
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
