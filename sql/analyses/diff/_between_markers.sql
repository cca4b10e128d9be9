-- summary: The step in `_measured_spans` of work that was begun between two markers.
-- scope: run
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: later_step BIGINT That step.
WITH outside AS (
    SELECT run, rank, trace_id, event_id, launch_start_ns AS step_at_ns FROM _gpu_work WHERE step IS NULL AND launch_id IS NOT NULL
    UNION ALL
    SELECT run, rank, trace_id, event_id, start_ns FROM host_events_v1 WHERE step IS NULL
),

step_spans AS (FROM _measured_spans)

SELECT run, rank, trace_id, event_id, step AS later_step FROM _with_step('outside', 'step_spans') WHERE step IS NOT NULL;
