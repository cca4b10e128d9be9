-- summary: Groups that a rank last used from a Python thread, as for a heartbeat or an asynchronous checkpoint, in
--   a job that makes other calls from its main thread.
-- scope: run
-- requires: rows of dump_stacks_v1 WHERE _is_thread_start(frames[-1])
-- grain: run, trace_id, process_group
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The dump.
-- column: process_group VARCHAR The group's name.
SELECT run, trace_id, process_group
FROM _dump_calls
SEMI JOIN (SELECT trace_id, last_record_id AS record_id FROM _dump_usage) USING (trace_id, record_id)
SEMI JOIN (FROM dump_stacks_v1 WHERE _is_thread_start(frames[-1])) USING (run, stack_id)
SEMI JOIN (FROM dump_stacks_v1 WHERE _is_program_start(frames[-1])) USING (run);
