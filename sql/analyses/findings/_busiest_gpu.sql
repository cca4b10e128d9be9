-- summary: The rank whose GPU has most work in a step, which no quicker host or network shortens. The path
--   shows only the idling of the rank that it is on.
-- scope: run
-- requires: rows of runs WHERE rank_count > 1
-- grain: run
-- column: run VARCHAR Run name.
-- column: busiest_rank INTEGER That rank.
-- column: busy_ns DOUBLE Its work in a mean step, on the streams that compute. Other copies can run beside anything.
WITH work AS (
    SELECT trace_id, event_id
    FROM _gpu_work
    SEMI JOIN _chosen_spans USING (trace_id, step)
    SEMI JOIN (SELECT DISTINCT trace_id, device, stream FROM _gpu_work WHERE kind = 'compute') USING (trace_id, device, stream)
)

SELECT run, arg_max(rank, (rank_ns, -rank)) AS busiest_rank, max(rank_ns) AS busy_ns
FROM (
    SELECT c.run, c.rank, sum(c.end_ns - c.start_ns) / any_value(steps) AS rank_ns
    FROM _gpu_cover AS c
    SEMI JOIN work USING (trace_id, event_id)
    INNER JOIN (SELECT DISTINCT run, steps FROM _chosen_steps) USING (run)
    GROUP BY c.run, c.rank
)
GROUP BY run;
