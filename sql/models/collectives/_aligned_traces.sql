-- summary: Each trace with the offset that aligns it, and the base of its nodes' ids in the run.
-- scope: run
-- stored: yes
-- grain: run, trace_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: capture INTEGER Capture.
-- column: offset_ns BIGINT Subtract it to align.
-- column: node_base BIGINT Add it to a node of this trace for the node's id in the run.
-- column: world_size INTEGER Ranks in the job.
SELECT
    run, rank, trace_id, capture,
    coalesce(offset_ns, 0) AS offset_ns,
    row_number() OVER (PARTITION BY run ORDER BY capture, rank) << 40 AS node_base,
    greatest(world_size, count(*) OVER (PARTITION BY run, capture))::INTEGER AS world_size
FROM traces_v1
INNER JOIN clock_offsets_v1 USING (run, capture, rank);
