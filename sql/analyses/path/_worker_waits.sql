-- summary: The waits of ranks that wait for nearly every batch from their DataLoader's workers. Those
--   probably work without pause, so time that is saved elsewhere in the step is only spent waiting here.
-- scope: run
-- requires: rows of _span_names WHERE _awaits_workers(name)
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
WITH waits AS (
    SELECT run, rank, trace_id, event_id, end_ns - start_ns AS wait_ns, start_ns AS step_at_ns
    FROM _host_tree
    SEMI JOIN (FROM _host_threads WHERE is_main) USING (trace_id, thread)
    WHERE _awaits_workers(name)
),

step_spans AS (SELECT * FROM _step_spans)

SELECT run, rank, trace_id, event_id
FROM _with_step('waits', 'step_spans')
INNER JOIN (SELECT trace_id, step, job_step, capture FROM _chosen_spans) USING (trace_id, step)
INNER JOIN (SELECT run, capture, step AS job_step, all_ns FROM _chosen_steps) USING (run, capture, job_step)
WINDOW own AS (PARTITION BY run, rank)
-- Three of four fetches must be long: the first of an epoch is, however quick the workers are.
QUALIFY count(*) OVER own >= 3 AND 10 * quantile_disc(wait_ns, 0.25) OVER own * count(*) OVER own >= all_ns;
