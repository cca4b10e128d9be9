-- summary: Copies that block their caller, in the columns of `_host_waits`. One to or from
--   pageable memory does, whatever the call is named.
-- scope: rank
SELECT
    w.run, w.rank, w.trace_id, w.launch_id AS event_id, w.launch_thread AS thread,
    w.launch_start_ns AS start_ns, w.launch_end_ns AS end_ns, w.event_id AS awaited_id,
    _is_async_call(launch.name) AS is_inferred
FROM _activities AS w
INNER JOIN _host_tree AS launch ON w.trace_id = launch.trace_id AND w.launch_id = launch.event_id
LEFT JOIN _gpu_lateness AS clock ON w.trace_id = clock.trace_id
WHERE
    w.kind = 'memory' AND w.launch_end_ns > w.launch_start_ns
    AND _is_copy_call(launch.name) AND NOT (is_inferred AND _leaves_host_free(w.name))
    AND (
        w.end_ns <= w.launch_end_ns + least(coalesce(late_ns, 0), w.launch_end_ns - w.launch_start_ns)
        -- An upload returns once its last part is staged, a little before it ends.
        OR (
            _is_pageable(w.name) AND w.start_ns < w.launch_end_ns
            AND w.launch_end_ns - w.launch_start_ns > _usual_latency_ns()
        )
    );
