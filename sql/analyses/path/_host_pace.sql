-- summary: How long a host that runs ever further ahead of its GPU takes to issue a step. A replay of
--   a few steps can spend that lead; a long run cannot go faster than this.
-- scope: run
-- requires: rows of _chosen_steps
-- stored: yes
-- grain: run
-- column: run VARCHAR Run name.
-- column: pace_ns DOUBLE The slowest such host's median time, without its waiting.
WITH periods AS (
    SELECT
        trace_id, step, start_ns,
        lead(start_ns) OVER (PARTITION BY trace_id ORDER BY start_ns) AS end_ns
    FROM _step_spans
    SEMI JOIN (FROM _host_threads WHERE markers > 0 AND calls > 0) USING (trace_id)
),

waits AS (SELECT DISTINCT trace_id, event_id, start_ns, end_ns - start_ns AS wait_ns FROM _host_waits),

waited AS (
    SELECT p.trace_id, p.step, sum(wait_ns) AS wait_ns
    FROM waits AS w
    ASOF INNER JOIN periods AS p ON w.trace_id = p.trace_id AND w.start_ns >= p.start_ns
    GROUP BY ALL
),

hosts AS (
    SELECT s.run, median(p.end_ns - p.start_ns - coalesce(wait_ns, 0)) AS pace_ns
    FROM periods AS p
    INNER JOIN _chosen_spans AS s USING (trace_id, step)
    LEFT JOIN waited USING (trace_id, step)
    INNER JOIN _chosen_steps AS c ON s.run = c.run AND s.capture = c.capture AND s.job_step = c.step
    GROUP BY s.run, s.rank
    -- One that keeps the GPU's pace may be blocked where no record shows it.
    HAVING max((p.end_ns - p.start_ns) / c.duration_ns) < 0.95
)

SELECT run, max(pace_ns) AS pace_ns FROM hosts GROUP BY run;
