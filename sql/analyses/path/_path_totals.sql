-- summary: The critical path of the chosen steps, summed by everything that describes a segment.
-- scope: run
-- requires: trace
-- stored: yes
-- grain: run, rank, bound_by, annotation, op_name, name
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: bound_by VARCHAR As in `critical_path`.
-- column: annotation VARCHAR The innermost user label's name.
-- column: op_name VARCHAR The innermost operator's name.
-- column: name VARCHAR Name as recorded.
-- column: steps BIGINT Number of chosen steps.
-- column: all_ns BIGINT Their summed length.
-- column: segments BIGINT Number of segments.
-- column: total_ns BIGINT Summed time.
SELECT
    run, rank, bound_by, annotation, op_name, name, steps, all_ns,
    count(*) AS segments,
    sum(p.duration_ns)::BIGINT AS total_ns
FROM _path_segments AS p
INNER JOIN _chosen_steps USING (run, capture, step)
GROUP BY ALL;
