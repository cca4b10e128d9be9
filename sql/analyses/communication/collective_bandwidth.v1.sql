-- summary: Transfer time and bandwidth by operation, size and group, the costliest first.
-- scope: run
-- requires: rows of _comm_events
-- stored: yes
-- grain: run, process_group, op, size_bytes, group_size, is_lower_bound
-- caveat: A collective's transfer is the time from the last arrival to that member's end. Where
--   members are untraced it may include waiting, so the bandwidth is a lower bound.
-- caveat: Messages to one peer in one batch share its time by their size. An all-to-all's size is the most
--   that any traced member sends or gets.
-- caveat: GB/s is 10^9 bytes a second. Sizes come from the kernel's arguments, which PyTorch
--   records from 2.3 on, else from `record_shapes=True`.
-- empty: No communication was recorded.
-- column: run VARCHAR Run name.
-- column: process_group VARCHAR The group's name; NULL if not recorded.
-- column: op VARCHAR Operation; `send` stands for a send and its receive.
-- column: size_bytes BIGINT The whole buffer.
-- column: group_size INTEGER Members; NULL if neither they nor other ranks are known.
-- column: calls BIGINT Collectives, each counted once.
-- column: total_ns BIGINT Sum of their transfers.
-- column: median_ns DOUBLE The median transfer.
-- column: algorithm_gb_per_s DOUBLE Size over the median transfer, in 10^9 bytes a second.
-- column: bus_gb_per_s DOUBLE That, scaled to what each link carried.
-- column: is_lower_bound BOOLEAN Whether some members were untraced or unmatched.
-- check: bus_gb_per_s >= 0
SELECT
    run, process_group, op, size_bytes, group_size,
    count(*) AS calls,
    sum(transfer_ns)::BIGINT AS total_ns,
    median(transfer_ns) AS median_ns,
    size_bytes / nullif(median_ns, 0) AS algorithm_gb_per_s,
    algorithm_gb_per_s * _bus_factor(op, group_size) AS bus_gb_per_s,
    is_lower_bound
FROM _transfers
WHERE _in_steps(step) AND _in_phase(trace_id, step)
GROUP BY run, process_group, op, size_bytes, group_size, is_lower_bound
ORDER BY run, total_ns DESC, op, size_bytes;
