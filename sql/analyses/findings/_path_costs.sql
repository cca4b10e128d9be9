-- summary: The critical path per typical step, with what the rules tell apart.
-- scope: run
-- grain: run, rank, bound_by, annotation, op_name, name
-- stored: yes
SELECT
    run, rank, bound_by, annotation, op_name, name,
    total_ns / steps AS cost_ns,
    all_ns / steps AS step_ns,
    bound_by = 'host' AND coalesce(_is_loading(annotation) OR _is_loading(name), false) AS is_loading,
    bound_by = 'launch' OR (bound_by = 'host' AND regexp_matches(name, '^(cu|hip)\w*Launch'))
        AS is_launching,
    headroom_ns
FROM _path_totals
LEFT JOIN _gpu_headroom USING (run);
