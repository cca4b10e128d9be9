-- summary: Launches that wait for their own kernels, as with CUDA_LAUNCH_BLOCKING=1, in the columns of
--   `_host_waits`. A slow call can outlast a short kernel, or a graph of them, so nearly all of a
--   trace's long kernels must end within launches of their own.
-- scope: rank
-- requires: rows of _activities WHERE kind = 'compute' AND end_ns <= launch_end_ns AND end_ns - start_ns > _usual_latency_ns()
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: thread BIGINT A number for the process and thread.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: awaited_id BIGINT The activity that it waits for.
-- column: is_inferred BOOLEAN Whether it was inferred rather than recorded.
WITH serial AS MATERIALIZED (
    SELECT trace_id
    FROM _queued_activities
    WHERE kind = 'compute' AND NOT is_in_graph AND end_ns - start_ns > _usual_latency_ns()
    GROUP BY trace_id
    HAVING count(*) >= 10 AND avg((end_ns <= launch_end_ns)::INTEGER) >= 0.9
)

SELECT
    run, rank, trace_id, launch_id AS event_id, launch_thread AS thread, launch_start_ns AS start_ns,
    launch_end_ns AS end_ns, arg_max(k.event_id, (k.end_ns, k.event_id)) AS awaited_id, true AS is_inferred
FROM _activities AS k
SEMI JOIN _few('serial') USING (trace_id)
WHERE kind <> 'memory' AND NOT is_on_host AND k.start_ns > launch_start_ns AND k.end_ns <= launch_end_ns
GROUP BY run, rank, trace_id, launch_id, launch_thread, launch_start_ns, launch_end_ns;
