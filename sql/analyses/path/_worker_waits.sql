-- summary: The waits of ranks that wait for nearly every batch from their DataLoader's workers, or for every Nth, as
--   when N workers deliver together. Those probably work without pause, so time that is saved elsewhere in the
--   step is only spent waiting here.
-- scope: run
-- requires: rows of _span_names WHERE _awaits_workers(name)
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: wait_ns BIGINT Its length.
WITH waits AS (
    SELECT run, rank, trace_id, event_id, end_ns - start_ns AS wait_ns, start_ns, start_ns AS step_at_ns
    FROM _host_tree
    SEMI JOIN (FROM _host_threads WHERE is_main) USING (trace_id, thread)
    WHERE _awaits_workers(name)
),

step_spans AS (SELECT * FROM _step_spans),

fetches AS (
    SELECT
        *, row_number() OVER (PARTITION BY run, rank ORDER BY capture, start_ns) AS place,
        count(*) OVER (PARTITION BY trace_id, step) AS in_step, 2 * wait_ns * steps >= all_ns AS is_long
    FROM _with_step('waits', 'step_spans')
    INNER JOIN (SELECT trace_id, step, job_step, capture FROM _chosen_spans) USING (trace_id, step)
    INNER JOIN (SELECT run, capture, step AS job_step, steps, all_ns FROM _chosen_steps) USING (run, capture, job_step)
    ANTI JOIN _extra_fetches USING (trace_id, step)
)

SELECT run, rank, trace_id, event_id, wait_ns
FROM (SELECT *, if(is_long, place - lag(place) OVER (PARTITION BY trace_id, is_long ORDER BY place), NULL) AS spacing FROM fetches)
WINDOW own AS (PARTITION BY run, rank)
-- The first fetch of an epoch is long, however quick the workers are. It follows an extra one, which ends the last epoch.
QUALIFY (count(*) OVER own >= 3 AND 10 * quantile_disc(wait_ns, 0.25) OVER own * count(*) OVER own >= all_ns) OR (
    min(in_step) OVER own = max(in_step) OVER own
    AND count(spacing) OVER own > 1 AND min(spacing) OVER own = max(spacing) OVER own AND max(spacing) OVER own > 1
    AND max(place) FILTER (is_long) OVER own + max(spacing) OVER own > count(*) OVER own
    AND 10 * sum(wait_ns) OVER own >= all_ns
);
