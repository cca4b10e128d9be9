-- summary: Threads beside the main one, autograd's and gloo's. A future's callback runs on one of gloo's or on
--   the caller's, as timing has it, so those do the job's own work.
-- scope: rank
-- grain: run, trace_id, thread
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: thread BIGINT As in `_host_tree`.
SELECT run, rank, trace_id, thread
FROM _host_threads
ANTI JOIN (FROM _host_tree WHERE _is_gloo_call(name)) USING (trace_id, thread)
WHERE NOT (is_main OR is_autograd);
