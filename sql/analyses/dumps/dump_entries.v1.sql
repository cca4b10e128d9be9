-- summary: The flight-recorder entries of the latest attempt, from each rank's best dump.
-- scope: rank
-- requires: dump
-- grain: run, rank, record_id
-- caveat: `state` is the best reading of the evidence: members of a batch take its closing
--   entry's state, and gloo's retired entries are `completed`, though one may have timed out.
--   `dump_records` has what was recorded.
-- caveat: Where `init_process_group` ran again, only one world's calls are here: the newest, or the one
--   before if a rank still waits in it.
-- empty: Set TORCH_NCCL_TRACE_BUFFER_SIZE=2000 and TORCH_NCCL_DUMP_ON_TIMEOUT=1 in the job, and
--   ingest the files that TORCH_NCCL_DEBUG_INFO_TEMP_FILE names.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The dump.
-- column: record_id BIGINT Order within the rank.
-- column: process_group VARCHAR The group's name.
-- column: group_id VARCHAR The row in `dump_groups`.
-- column: seq BIGINT A collective's number in its group, the same on every member. For a send or
--   receive, this rank's own count.
-- column: batch_position INTEGER Place among the entries that were launched together, from 0.
-- column: op VARCHAR Such as `all_reduce`, `send`, or `coalesced` for the end of a batch.
-- column: backend VARCHAR Such as `nccl` or `gloo`.
-- column: is_p2p BOOLEAN Whether it is a send, a receive, or closes a batch of them.
-- column: peer INTEGER Global rank at the other end of a send or receive.
-- column: state VARCHAR `scheduled`, `started` or `completed`.
-- column: input_sizes BIGINT[][] The shape of each input tensor.
-- column: output_sizes BIGINT[][] The shape of each output tensor.
-- column: input_dtypes VARCHAR[] The type of each input tensor.
-- column: output_dtypes VARCHAR[] The type of each output tensor.
-- column: created_at_ns BIGINT When the host enqueued it, on the same clock as that rank's trace.
-- column: stack_id VARCHAR The row in `dump_stacks`.
SELECT
    e.* EXCLUDE (created_at_ns, stack_id),
    r.input_sizes, r.output_sizes, r.input_dtypes, r.output_dtypes, e.created_at_ns, e.stack_id
FROM dump_records AS r
INNER JOIN _dump_peers AS e USING (trace_id, record_id);
