-- summary: How each GPU's time divides into compute, communication, copies and idleness.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, device
-- doubts: _backlog_doubts, _long_start_doubts
-- caveat: The span runs from the first to the last GPU event (of each stretch of chosen steps), so idle time
--   outside it is unseen. A collective that waits for its peers counts as busy.
-- caveat: With `phase`, the time in which the GPU ran work from before the recording is left out.
-- empty: No GPU activity was recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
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
    SELECT
        w.run, w.rank, trace_id, device, kind, start_ns, end_ns,
        hash(_step_stretch(step), if(_asked_phase() IS NULL, 0, bout)) AS stretch
    FROM _gpu_work AS w
    LEFT JOIN _step_phases USING (trace_id, step)
    LEFT JOIN _phase_starts USING (trace_id)
    WHERE _in_steps(step) AND _in_phase(trace_id, step) AND coalesce(end_ns > began_ns, true)
),

slices AS (SELECT * FROM _kind_slices('work', (trace_id, device, stretch))),

totals AS (
    SELECT
        run, rank, trace_id, device,
        min(start_ns) AS start_ns,
        sum(COLUMNS('(span|busy|compute|comm|memory)_ns'))::BIGINT
    FROM _kind_totals('slices')
    GROUP BY run, rank, trace_id, device
)

SELECT
    run, rank, trace_id, device, span_ns, busy_ns,
    span_ns - busy_ns AS idle_ns,
    compute_ns, comm_ns, exposed_comm_ns, memory_ns,
    idle_ns / nullif(span_ns, 0) AS idle_frac
FROM totals
ORDER BY run, rank, start_ns, device;
