-- summary: How late a trace's GPU clock may be, where even its promptest kernel seems to start long after its launch.
--   A GPU that is never idle looks the same, but then no call has waited for all its work.
-- scope: rank
-- grain: run, trace_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: late_ns BIGINT That kernel's delay.
SELECT run, rank, trace_id, min(start_ns - launch_start_ns) AS late_ns
FROM _gpu_work
GROUP BY ALL
HAVING late_ns > _host_clock_error_ns();
