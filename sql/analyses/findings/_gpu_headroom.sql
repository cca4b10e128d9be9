-- summary: The time in a step that the busiest GPU has no work of its own. A faster host can gain
--   no more than this, however much of the path runs through it.
-- scope: run
-- stored: yes
-- grain: run
-- column: run VARCHAR Run name.
-- column: headroom_ns DOUBLE Time in a step in which the busiest GPU has no work of its own.
WITH idle AS (
    SELECT b.run, c.capture, c.step, min(greatest(duration_ns - busy_ns + exposed_comm_ns, 0)) AS idle_ns
    FROM step_breakdown_v1 AS b
    INNER JOIN _aligned_traces AS t USING (trace_id)
    INNER JOIN _chosen_steps AS c ON t.run = c.run AND t.capture = c.capture AND b.step = c.step
    GROUP BY ALL
)

SELECT run, avg(idle_ns) AS headroom_ns FROM idle GROUP BY run;
