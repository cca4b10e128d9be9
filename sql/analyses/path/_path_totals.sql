-- summary: The critical path of the chosen steps, summed by everything that describes a segment.
-- scope: run
-- stored: yes
SELECT
    run, rank, bound_by, annotation, op_name, name, steps, all_ns,
    count(*) AS segments,
    sum(p.duration_ns)::BIGINT AS total_ns
FROM _path_segments AS p
INNER JOIN _chosen_steps USING (run, capture, step)
GROUP BY ALL;
