-- summary: `gpu_events` with their annotations, in HTA's columns. Under none, the step's name.
-- param: hta_short BOOLEAN = true Whether `s_name` is shortened.
SELECT
    e.* EXCLUDE (trace_id),
    coalesce(g.annotation, s.name, '') AS user_annotation,
    if(coalesce(getvariable('hta_short'), true), _hta_short_name(e.name), e.name) AS s_name,
    e.cat AS s_cat,
    user_annotation AS s_user_annotation
FROM _hta_events AS e
INNER JOIN gpu_events_v1 AS g ON e.trace_id = g.trace_id AND e."index" = g.event_id
LEFT JOIN _step_spans AS s ON g.trace_id = s.trace_id AND g.step = s.step
WHERE _in_steps(g.step)
ORDER BY e.run, e.rank, e.ts, e."index";
