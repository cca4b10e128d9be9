-- summary: Labels that only steps with an optimizer have, that hold no backward pass, and that outlast a step without
--   one, as validation or logging does. They are no part of an update.
-- scope: run
-- requires: rows of _job_steps WHERE duty IN ('accumulate', 'routine')
-- grain: run, annotation
-- column: run VARCHAR Run name.
-- column: annotation VARCHAR The label.
WITH steps AS MATERIALIZED (
    SELECT run, capture, step, duty, median(duration_ns) FILTER (duty <> 'update') OVER (PARTITION BY run) AS plain_ns
    FROM _chosen_steps
    INNER JOIN (SELECT run, capture, step, duty FROM _job_steps) USING (run, capture, step)
)

SELECT run, annotation
FROM _step_causes
INNER JOIN steps USING (run, capture, step)
ANTI JOIN (SELECT DISTINCT run, annotation FROM _host_context WHERE backward_id IS NOT NULL) USING (run, annotation)
WHERE NOT _is_optimizer_label(annotation)
GROUP BY run, annotation, plain_ns
HAVING bool_and(duty = 'update') AND sum(time_ns) > plain_ns * count(DISTINCT (capture, step));
