-- summary: Top-level spans of autograd threads, each with the stretch in which the main thread
--   did nothing but wait for it.
-- scope: rank
-- requires: rows of _host_threads WHERE is_autograd
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: thread BIGINT A number for the process and thread.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: is_inferred BOOLEAN Whether only timing shows that the thread is autograd's.
-- column: caller_thread BIGINT The thread that waits.
-- column: caller_id BIGINT The span in which it waits.
-- column: resumed_ns BIGINT When that thread went on.
WITH roots AS (
    SELECT run, rank, trace_id, event_id, thread, start_ns, end_ns, is_inferred
    FROM _host_tree
    INNER JOIN (SELECT trace_id, thread, has_autograd_roots IS NOT true AS is_inferred FROM _host_threads WHERE is_autograd)
        USING (trace_id, thread)
    WHERE parent_id IS NULL
),

pauses AS (
    SELECT *
    FROM _host_slices
    SEMI JOIN (FROM _host_threads WHERE is_main) USING (trace_id, thread)
    SEMI JOIN roots USING (trace_id)
)

SELECT
    roots.*,
    pauses.thread AS caller_thread,
    pauses.event_id AS caller_id,
    pauses.end_ns AS resumed_ns
FROM roots
ASOF INNER JOIN pauses ON roots.trace_id = pauses.trace_id AND roots.start_ns >= pauses.start_ns
WHERE roots.end_ns <= pauses.end_ns;
