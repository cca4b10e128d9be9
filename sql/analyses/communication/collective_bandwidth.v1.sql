-- summary: Transfer time and bandwidth by operation, size and group, the costliest first.
-- scope: run
-- requires: rows of _comm_events
-- stored: yes
-- grain: run, process_group, op, size_bytes, group_size, is_lower_bound
-- caveat: A collective's transfer is the time from the last arrival to that member's end. Where
--   members are untraced it may include waiting, so the bandwidth is a lower bound.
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
WITH transfers AS (
    SELECT
        c.run,
        coalesce(a.process_group, c.process_group) AS process_group,
        if(c.op = 'recv', 'send', c.op) AS op,
        c.size_bytes,
        coalesce(a.group_size, if(c.op IN ('send', 'recv'), 2, c.group_size), nullif(t.world_size, 1))
            AS group_size,
        coalesce(a.end_ns - a.released_ns, c.end_ns - c.start_ns) AS transfer_ns,
        coalesce(a.members_seen < a.group_size, true) AS is_lower_bound
    FROM _comm_events AS c
    INNER JOIN _aligned_traces AS t USING (trace_id)
    LEFT JOIN _arrivals AS a USING (trace_id, event_id)
    WHERE coalesce(a.is_latest_seen, true) AND _in_steps(c.step) AND _in_phase(c.trace_id, c.step)
)

SELECT
    run, process_group, op, size_bytes, group_size,
    count(*) AS calls,
    sum(transfer_ns)::BIGINT AS total_ns,
    median(transfer_ns) AS median_ns,
    size_bytes / nullif(median_ns, 0) AS algorithm_gb_per_s,
    algorithm_gb_per_s * _bus_factor(op, group_size) AS bus_gb_per_s,
    is_lower_bound
FROM transfers
GROUP BY run, process_group, op, size_bytes, group_size, is_lower_bound
ORDER BY run, total_ns DESC, op, size_bytes;
