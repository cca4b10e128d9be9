-- summary: How much of each GPU's communication is hidden behind computation.
-- scope: rank
-- grain: run, trace_id, device
-- doubts: _long_start_doubts
-- caveat: A collective that waits for its peers counts as communication.
-- empty: No GPU activity was recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: device INTEGER GPU index on that rank's host.
-- column: comm_ns BIGINT Time with a communication kernel running.
-- column: overlapped_ns BIGINT The part during which a compute kernel ran too.
-- column: exposed_comm_ns BIGINT The rest.
-- column: overlap_frac DOUBLE Overlapped share; NULL without communication.
-- check: overlap_frac BETWEEN 0 AND 1
SELECT
    run, rank, trace_id, device, comm_ns,
    comm_ns - exposed_comm_ns AS overlapped_ns,
    exposed_comm_ns,
    overlapped_ns / nullif(comm_ns, 0) AS overlap_frac
FROM temporal_breakdown_v1;
