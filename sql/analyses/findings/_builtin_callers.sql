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
-- column: caller_text VARCHAR The caller, in words that follow the name. Empty unless one has nine tenths of that time.
WITH RECURSIVE frames AS MATERIALIZED (
    SELECT trace_id, event_id, parent_id, category, name FROM _host_tree WHERE end_ns - start_ns >= _least_stall_ns()
),

climbed AS (
    SELECT run, rank, capture, step, name, duration_ns, trace_id, event_id AS next_id, NULL::VARCHAR AS caller
    FROM _path_segments
    WHERE bound_by = 'host' AND op_name IS NULL AND _is_built_in_frame(name) AND duration_ns >= _least_stall_ns()
    UNION ALL
    SELECT c.* REPLACE (
        f.parent_id AS next_id,
        if(f.category = 'python_function' AND NOT (_is_plumbing_frame(f.name) OR _is_module_frame(f.name)), f.name, NULL) AS caller
    )
    FROM climbed AS c
    INNER JOIN frames AS f ON c.trace_id = f.trace_id AND c.next_id = f.event_id
    WHERE c.caller IS NULL
)

SELECT DISTINCT ON (run, rank, capture, step, name)
    run, rank, capture, step, name,
    coalesce(if(
        10 * sum(duration_ns) >= 9 * sum(sum(duration_ns)) OVER (PARTITION BY run, rank, capture, step, name),
        ' under ' || _span_text(caller), NULL
    ), '') AS caller_text
FROM climbed
WHERE caller IS NOT NULL OR next_id IS NULL
GROUP BY run, rank, capture, step, name, caller
ORDER BY run, rank, capture, step, name, sum(duration_ns) DESC;
