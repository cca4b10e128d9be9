-- summary: GPU work under each name among its launch's ancestors, once even if the name recurs.
-- scope: rank
WITH names AS (
    SELECT trace_id, launch_id, category, name, min(distance) AS distance
    FROM _launch_ancestry
    INNER JOIN _host_tree USING (trace_id, event_id)
    ANTI JOIN _step_spans USING (trace_id, event_id)
    WHERE category IN ('user_annotation', 'python_function')
    GROUP BY ALL
)

SELECT
    w.run, w.rank, w.trace_id, w.event_id, w.launch_id, w.start_ns, w.end_ns,
    n.category, n.name, n.distance
FROM _gpu_work AS w
INNER JOIN names AS n USING (trace_id, launch_id)
WHERE _in_steps(w.step) AND w.kind <> 'sync';
