-- summary: When the allocator's cache is first emptied after a trace's first step. Compiling, tuning and capturing
--   free memory too, and a library that starts makes two or three such calls, so the releases must be more, or come back.
-- scope: rank
-- grain: run, trace_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: flushed_ns BIGINT The first release's start.
WITH step_spans AS (FROM _step_spans),

releases AS (SELECT run, rank, trace_id, start_ns, start_ns AS step_at_ns FROM _host_tree WHERE _releases_memory(name)),

prepared AS (SELECT trace_id, start_ns AS step_at_ns FROM _warm_up_candidates WHERE NOT _is_runtime_call(name))

SELECT run, rank, trace_id, min(start_ns) AS flushed_ns
FROM _with_step('releases', 'step_spans')
ANTI JOIN _with_step('prepared', 'step_spans') USING (trace_id, step)
INNER JOIN (SELECT trace_id, min(step) AS first_step FROM step_spans GROUP BY ALL) USING (trace_id)
WHERE step > first_step
GROUP BY ALL
HAVING count(*) >= 4 OR count(DISTINCT step) > 1;
