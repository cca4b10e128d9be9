-- summary: The steps and the critical path as tracks of their own, whichever ranks are shown.
-- scope: run
WITH slices AS (
    SELECT
        run, start_ns, end_ns, 'step' AS category, 'step ' || step AS name,
        500000 + 2 * capture AS tid, 'steps of capture ' || capture AS track_name,
        json_object('capture', capture, 'step', step) AS args
    FROM _timeline_steps
    UNION ALL
    SELECT
        run, start_ns, end_ns, 'critical_path',
        if(bound_by IN ('launch', 'gap'), concat_ws(' before ', bound_by, name), coalesce(name, bound_by)),
        500001 + 2 * capture, 'path of capture ' || capture,
        json_object('rank', rank, 'step', step, 'bound_by', bound_by, 'is_inferred', is_inferred)
    FROM _path_segments
    SEMI JOIN _timeline_steps USING (run, capture, step)
)

SELECT *, 'X' AS phase, 1 AS pid, end_ns - start_ns AS duration_ns
FROM slices
ORDER BY tid, start_ns;
