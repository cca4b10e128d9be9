-- summary: How busy each stream was, and with what.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, device, stream
-- doubts: _long_start_doubts
-- empty: No GPU activity was recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: device INTEGER GPU index on that rank's host.
-- column: stream BIGINT Stream.
-- column: busy_ns BIGINT Time with work running on it.
-- column: busy_frac DOUBLE Share of its device's span.
-- column: compute_ns BIGINT Time with a compute kernel running on it.
-- column: comm_ns BIGINT Likewise for communication.
-- column: memory_ns BIGINT Likewise for copies and memsets.
-- check: busy_frac BETWEEN 0 AND 1
WITH work AS (
    SELECT run, rank, trace_id, device, stream, kind, start_ns, end_ns
    FROM _gpu_work
    WHERE _in_steps(step) AND _in_phase(trace_id, step)
),

slices AS (SELECT * FROM _kind_slices('work', (trace_id, device, stream)))

SELECT
    run, rank, trace_id, device, stream, own.busy_ns,
    own.busy_ns / nullif(gpu.span_ns, 0) AS busy_frac,
    own.compute_ns, own.comm_ns, own.memory_ns
FROM _kind_totals('slices') AS own
INNER JOIN (SELECT trace_id, device AS gpu, span_ns FROM temporal_breakdown_v1) AS gpu USING (trace_id)
WHERE device IS NOT DISTINCT FROM gpu.gpu
ORDER BY run, rank, trace_id, device, own.busy_ns DESC, stream;
