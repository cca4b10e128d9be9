-- summary: Host time of each operator, annotation and API call, by self time.
-- scope: rank
-- stored: yes
-- grain: run, rank, name, category
-- doubts: _long_start_doubts
-- empty: No operators were recorded. Profile with ProfilerActivity.CPU.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: name VARCHAR Name as recorded.
-- column: category VARCHAR Such as `cpu_op`. Python frames and step markers are left out.
-- column: calls BIGINT Number of calls.
-- column: self_ns BIGINT Time that no child covers.
-- column: total_ns BIGINT Time inside it, counted once where it calls itself.
-- column: mean_ns DOUBLE Mean duration of a call.
-- column: max_ns BIGINT The longest call.
-- check: self_ns >= 0 AND max_ns <= total_ns
WITH spans AS (
    SELECT run, rank, trace_id, event_id, name, category, pid, tid, start_ns, end_ns, self_ns
    FROM host_events_v1
    ANTI JOIN _step_spans USING (trace_id, event_id)
    ANTI JOIN _graph_traces USING (trace_id)
    WHERE category IS DISTINCT FROM 'python_function' AND _in_steps(step) AND _in_phase(trace_id, step)
)

SELECT
    run, rank, name, category,
    count(*) AS calls,
    sum(s.self_ns)::BIGINT AS self_ns,
    sum(covered_ns)::BIGINT AS total_ns,
    avg(end_ns - start_ns) AS mean_ns,
    max(end_ns - start_ns) AS max_ns
FROM _with_reach('spans', (trace_id, pid, tid, name, category)) AS s
GROUP BY run, rank, name, category
ORDER BY run, rank, self_ns DESC, name;
