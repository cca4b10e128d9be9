-- summary: Edges from the last work of each rank and lane to the end of its job step.
-- scope: run
-- Joined in one go, every trace's steps would first meet all the job's.
WITH ends AS (
    SELECT t.run, capture, step + step_offset AS step, node_base + node AS from_node, at_ns - offset_ns AS from_ns
    FROM _step_ends
    INNER JOIN _aligned_traces AS t USING (trace_id)
)

SELECT run, from_node, node AS to_node, from_ns, end_ns AS to_ns
FROM ends
INNER JOIN _job_steps USING (run, capture, step);
