-- summary: Each trace with the offset that aligns it, and the base of its nodes' ids in the run.
-- scope: run
-- stored: yes
-- grain: run, trace_id
SELECT
    run, rank, trace_id, capture,
    coalesce(offset_ns, 0) AS offset_ns,
    row_number() OVER (PARTITION BY run ORDER BY capture, rank) << 40 AS node_base,
    greatest(world_size, count(*) OVER (PARTITION BY run, capture))::INTEGER AS world_size
FROM traces_v1
INNER JOIN clock_offsets_v1 USING (run, capture, rank);
