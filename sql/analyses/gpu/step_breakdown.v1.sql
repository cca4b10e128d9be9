-- summary: `temporal_breakdown` for each step.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, step, device
-- doubts: _backlog_doubts
-- caveat: A step's span covers the GPU work that it launched, wherever that ran. Spans of
--   neighbouring steps can overlap, and time between them belongs to neither.
-- caveat: With `phase`, the time in which the GPU ran work from before the recording is left out.
-- empty: No GPU activity was recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL for work outside every step.
-- column: device INTEGER GPU index on that rank's host.
-- column: span_ns BIGINT First start to last end.
-- column: busy_ns BIGINT Time with a kernel, copy or memset running. Kind `sync` is not busy.
-- column: idle_ns BIGINT The rest of the span.
-- column: compute_ns BIGINT Time with a compute kernel running.
-- column: comm_ns BIGINT Time with a communication kernel running.
-- column: exposed_comm_ns BIGINT Communication that no compute kernel overlaps.
-- column: memory_ns BIGINT Time with a copy or memset running.
-- column: idle_frac DOUBLE Idle share of the span; NULL for an empty span.
-- check: busy_ns BETWEEN 0 AND span_ns
-- check: busy_ns BETWEEN compute_ns + exposed_comm_ns AND compute_ns + exposed_comm_ns + memory_ns
-- check: exposed_comm_ns BETWEEN 0 AND comm_ns
WITH work AS (
    SELECT run, rank, trace_id, step, device, kind, start_ns, end_ns FROM _gpu_work
    LEFT JOIN (SELECT trace_id, began_ns FROM _phase_starts) USING (trace_id)
    WHERE _in_phase(trace_id, step) AND coalesce(end_ns > began_ns, true)
),

slices AS (SELECT * FROM _kind_slices('work', (trace_id, step, device)))

SELECT
    run, rank, trace_id, step, device, span_ns, busy_ns,
    span_ns - busy_ns AS idle_ns,
    compute_ns, comm_ns, exposed_comm_ns, memory_ns,
    idle_ns / nullif(span_ns, 0) AS idle_frac
FROM _kind_totals('slices')
ORDER BY run, rank, start_ns, device;
