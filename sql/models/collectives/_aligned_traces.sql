-- summary: Each trace with the offset that aligns it, and the base of its nodes' ids in the run.
-- scope: run
-- requires: trace
-- stored: yes
-- grain: run, trace_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: capture INTEGER Capture.
-- column: offset_ns BIGINT Subtract it to align.
-- column: step_offset BIGINT Add it to the trace's step numbers to get the job's.
-- column: node_base BIGINT Add it to a node of this trace for the node's id in the run.
-- column: world_size INTEGER Ranks in the job.
SELECT
    run, rank, trace_id, capture,
    coalesce(c.offset_ns, 0) AS offset_ns,
    coalesce(max(s.offset_ns) OVER (PARTITION BY run, capture, s.first_rank) - s.offset_ns, 0) AS step_offset,
    row_number() OVER (PARTITION BY run ORDER BY capture, rank) << 40 AS node_base,
    greatest(world_size, count(*) OVER (PARTITION BY run, capture))::INTEGER AS world_size
FROM traces_v1
INNER JOIN clock_offsets_v1 AS c USING (run, capture, rank)
LEFT JOIN _step_chains AS s USING (run, capture, rank);
