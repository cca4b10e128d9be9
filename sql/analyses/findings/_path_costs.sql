-- summary: The critical path per typical step, with what the rules tell apart.
-- scope: run
-- grain: run, rank, bound_by, annotation, op_name, name
-- stored: yes
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: bound_by VARCHAR As in `critical_path`.
-- column: annotation VARCHAR The innermost user label's name.
-- column: op_name VARCHAR The innermost operator's name.
-- column: name VARCHAR Name as recorded.
-- column: cost_ns DOUBLE Mean time in a step.
-- column: step_ns DOUBLE The mean step.
-- column: is_loading BOOLEAN Whether it is the input pipeline.
-- column: is_launching BOOLEAN Whether it is a launch call or its latency.
-- column: headroom_ns DOUBLE Time in a step in which the busiest GPU has no work of its own.
SELECT
    run, rank, bound_by, annotation, op_name, name,
    total_ns / steps AS cost_ns,
    all_ns / steps AS step_ns,
    bound_by = 'host' AND coalesce(_is_loading(annotation) OR _is_loading(name), false) AS is_loading,
    bound_by = 'launch' OR (bound_by = 'host' AND _is_launch_call(name)) AS is_launching,
    headroom_ns
FROM _path_totals
LEFT JOIN _gpu_headroom USING (run);
