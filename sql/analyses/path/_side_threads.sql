-- summary: Threads beside the main one and autograd's that give the GPU a little work or call gloo, as a prefetcher or a
--   checkpoint's does. Nothing records what they wait for in between.
-- scope: rank
-- requires: rows of _host_threads WHERE calls > 0 AND NOT (is_main OR is_autograd)
-- stored: yes
-- grain: run, trace_id, thread
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: thread BIGINT As in `_host_threads`.
WITH launching AS (
    SELECT
        trace_id, launch_thread AS thread, bool_or(kind = 'comm' AND NOT is_on_host) AS communicates,
        sum(end_ns - start_ns) FILTER (kind <> 'comm') AS work_ns
    FROM _activities
    GROUP BY ALL
)

SELECT run, rank, trace_id, thread
FROM (SELECT *, NOT (is_main OR is_autograd) AS is_other FROM _host_threads)
INNER JOIN launching USING (trace_id, thread)
WINDOW own AS (PARTITION BY trace_id)
QUALIFY (trace_id, thread) IN (SELECT trace_id, thread FROM _background_threads) AND NOT communicates
    AND coalesce(4 * sum(work_ns) FILTER (is_other) OVER own < sum(work_ns) OVER own, true);
