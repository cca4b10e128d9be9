-- summary: The program's own function around each long call of a built-in on the path. A name such as
--   `<built-in method write>` alone does not say where to look.
-- scope: run
-- requires: rows of _path_totals WHERE _is_built_in_frame(name) AND op_name IS NULL
-- stored: yes
-- grain: run, rank, capture, step, name
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: capture INTEGER As in `job_steps`.
-- column: step BIGINT The job's step.
-- column: name VARCHAR The built-in's frame.
-- column: duration_ns BIGINT Its longest stretch in that step, whose caller this is.
-- column: caller_text VARCHAR The caller, in words that follow the name.
WITH longest AS MATERIALIZED (
    SELECT DISTINCT ON (run, rank, capture, step, name) run, rank, capture, step, name, duration_ns, trace_id, event_id
    FROM _path_segments
    WHERE bound_by = 'host' AND op_name IS NULL AND _is_built_in_frame(name) AND duration_ns >= _least_stall_ns()
    ORDER BY run, rank, capture, step, name, duration_ns DESC, event_id
),

frames AS MATERIALIZED (
    SELECT trace_id, event_id, thread, name, start_ns, end_ns
    FROM _host_tree
    WHERE category = 'python_function' AND end_ns - start_ns >= _least_stall_ns()
)

SELECT
    l.* EXCLUDE (trace_id, event_id),
    ' under ' || _span_text(arg_max(caller.name, (caller.start_ns, -caller.end_ns))) AS caller_text
FROM longest AS l
INNER JOIN frames AS own USING (trace_id, event_id)
INNER JOIN (FROM frames WHERE NOT (_is_plumbing_frame(name) OR _is_module_frame(name))) AS caller
    ON own.trace_id = caller.trace_id AND own.thread = caller.thread
    AND caller.start_ns <= own.start_ns AND own.end_ns <= caller.end_ns
GROUP BY ALL;
