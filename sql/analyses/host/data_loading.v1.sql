-- summary: Time that each step spends getting its input.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, step
-- caveat: Only the thread that drives the job counts: background workers cost nothing until it
--   waits for them. The time may still be hidden behind GPU work; `critical_path` tells.
-- empty: No data loading was recorded. Profile with ProfilerActivity.CPU, and wrap a custom loader
--   in `record_function("data_load")`.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL for loading outside every step.
-- column: calls BIGINT Outermost loading spans.
-- column: total_ns BIGINT Time inside them.
-- column: step_frac DOUBLE Share of the step on the host.
-- check: total_ns >= 0
WITH loading AS (SELECT *, start_ns AS step_at_ns FROM _loading_spans),

step_spans AS (SELECT * FROM _step_spans),

stepped AS (SELECT * FROM _with_step('loading', 'step_spans'))

SELECT
    l.run, l.rank, trace_id, step,
    count(*) FILTER (coalesce(l.start_ns >= reach_ns, true)) AS calls,
    sum(covered_ns)::BIGINT AS total_ns,
    total_ns / nullif(any_value(s.end_ns - s.start_ns), 0) AS step_frac
FROM _with_reach('stepped', trace_id) AS l
LEFT JOIN step_spans AS s USING (trace_id, step)
GROUP BY l.run, l.rank, trace_id, step
ORDER BY l.run, l.rank, min(l.start_ns);
