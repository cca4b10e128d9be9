-- summary: The moment that the timeline counts from. No row if the selection holds no span.
-- scope: run
-- grain: run
SELECT run, least(spans.first_ns, steps.first_ns) AS origin_ns
FROM (SELECT run, min(start_ns) AS first_ns FROM _timeline_slices GROUP BY run) AS spans
LEFT JOIN (SELECT run, min(start_ns) AS first_ns FROM _timeline_steps GROUP BY run) AS steps
    USING (run);
