-- summary: How fully each kernel could fill the GPU, the costliest first.
-- scope: rank
-- stored: yes
-- grain: run, rank, name
-- caveat: The profiler estimates occupancy from the launch's configuration; it measures nothing.
--   Means are weighted by duration.
-- empty: No kernel carries an occupancy estimate. Only PyTorch's traces with ProfilerActivity.CUDA do.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: name VARCHAR Full name.
-- column: calls BIGINT Executions.
-- column: total_ns BIGINT Sum of their durations.
-- column: occupancy_frac DOUBLE Estimated share of the warps that a multiprocessor can hold; NULL where
--   the profiler gave up and wrote 0, as it does above 48 KiB of shared memory.
-- column: blocks_per_sm DOUBLE Blocks for each multiprocessor; below 1, some have no work.
-- column: warps_per_sm DOUBLE Warps for each multiprocessor.
-- column: registers_per_thread INTEGER The most in any launch.
-- column: shared_memory_bytes BIGINT The most in any launch.
-- check: occupancy_frac >= 0
WITH kernels AS (
    SELECT
        w.run, w.rank, w.name, greatest(w.duration_ns, 1) AS weight, w.duration_ns,
        json_transform(
            e.args,
            '{"est. achieved occupancy %": "DOUBLE", "blocks per SM": "DOUBLE",
              "warps per SM": "DOUBLE", "registers per thread": "INTEGER", "shared memory": "BIGINT"}'
        ) AS config
    FROM events AS e
    INNER JOIN _gpu_work AS w USING (trace_id, event_id)
    WHERE e.category = 'kernel' AND contains(e.args, 'achieved occupancy') AND _in_steps(w.step) AND _in_phase(w.trace_id, w.step)
)

SELECT
    run, rank, name,
    count(*) AS calls,
    sum(duration_ns)::BIGINT AS total_ns,
    weighted_avg(
        -- A block that does run fills some of a multiprocessor.
        if(config."est. achieved occupancy %" = 0 AND config."shared memory" > 48 * 1024, NULL, config."est. achieved occupancy %"),
        weight
    ) / 100 AS occupancy_frac,
    weighted_avg(config."blocks per SM", weight) AS blocks_per_sm,
    weighted_avg(config."warps per SM", weight) AS warps_per_sm,
    max(config."registers per thread") AS registers_per_thread,
    max(config."shared memory") AS shared_memory_bytes
FROM kernels
GROUP BY run, rank, name
ORDER BY run, rank, total_ns DESC, name;
