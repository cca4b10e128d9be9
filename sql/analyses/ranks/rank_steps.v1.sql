-- summary: How long each rank was busy with its own work in each step, beside its peers.
-- scope: run
-- grain: run, trace_id, step
-- caveat: Waiting for an untraced rank counts as a rank's own time, unless no other member of the
--   call is traced. Then the whole call counts as blocked.
-- empty: The run has one rank.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: capture INTEGER Capture.
-- column: step BIGINT The job's step.
-- column: role INTEGER As in `rank_roles`.
-- column: own_ns BIGINT From the end of its last step's work to the end of this one's, less
--   `blocked_ns`.
-- column: blocked_ns BIGINT Time in which it only waited for other ranks; NULL where that cannot be
--   seen.
-- column: excess_ns DOUBLE `own_ns` beyond the median of its role, or of all ranks if it has no
--   peer.
-- check: own_ns >= 0
SELECT
    run, rank, trace_id, capture, job_step AS step, role, own_ns, blocked_ns,
    own_ns - if(
        role_size > 1,
        median(own_ns) OVER (PARTITION BY run, capture, job_step, role),
        median(own_ns) OVER (PARTITION BY run, capture, job_step)
    ) AS excess_ns
FROM _own_time
INNER JOIN rank_roles_v1 USING (run, rank)
ORDER BY run, capture, job_step, rank;
