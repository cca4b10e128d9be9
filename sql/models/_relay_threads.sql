-- summary: In a trace without operators, two threads that take turns at feeding its busiest stream, with several kernels in each
--   turn. That is how the main thread and autograd's look to Nsight Systems, or with only CUDA activity recorded.
-- scope: rank
-- grain: run, trace_id, thread
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: thread BIGINT As in `_host_threads`.
-- column: is_second BOOLEAN Whether the other one is the process's first thread, or else launches first.
WITH bare AS MATERIALIZED (SELECT trace_id FROM _bare_traces),

launches AS (
    SELECT
        w.run, w.rank, w.trace_id, thread, is_first_thread, device, stream, launch_start_ns,
        thread IS DISTINCT FROM lag(thread) OVER (PARTITION BY w.trace_id, device, stream ORDER BY launch_start_ns, w.event_id) AS takes_over
    FROM (FROM _gpu_work SEMI JOIN _few('bare') USING (trace_id) WHERE kind = 'compute') AS w
    INNER JOIN (
        SELECT trace_id, event_id AS launch_id, _thread_number(pid, tid) AS thread, pid = tid AS is_first_thread
        FROM events
        SEMI JOIN _few('bare') USING (trace_id)
    ) USING (trace_id, launch_id)
),

on_main_stream AS (
    FROM (SELECT *, (count(*) OVER (PARTITION BY trace_id, device, stream), device, stream) AS weight FROM launches)
    QUALIFY weight = max(weight) OVER (PARTITION BY trace_id)
),

busy AS (
    SELECT
        run, rank, trace_id, thread, (bool_or(is_first_thread) IS NOT true, min(launch_start_ns)) AS seniority,
        -- Threads that launch side by side change every two kernels, on average.
        count(*) >= 4 * count(*) FILTER (takes_over) AS has_long_turns
    FROM on_main_stream
    GROUP BY run, rank, trace_id, thread
    QUALIFY 10 * count(*) >= sum(count(*)) OVER (PARTITION BY trace_id)
)

SELECT run, rank, trace_id, thread, seniority > min(seniority) OVER own AS is_second
FROM busy
WINDOW own AS (PARTITION BY trace_id)
QUALIFY count(*) OVER own = 2 AND bool_and(has_long_turns) OVER own;
