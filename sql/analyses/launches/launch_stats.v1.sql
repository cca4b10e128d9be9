-- summary: Launch calls by name: what they cost the host, how long their work waited, and outliers.
-- scope: rank
-- stored: yes
-- grain: run, rank, launch_name
-- doubts: _long_start_doubts
-- caveat: A call that launches several events counts once, with the delay of its first.
-- empty: No launches were recorded. Profile with both ProfilerActivity.CPU and CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: launch_name VARCHAR The API call.
-- column: calls BIGINT Calls that launched something.
-- column: kernels BIGINT The GPU events that they launched.
-- column: call_ns BIGINT Host time in the calls.
-- column: gpu_ns BIGINT Summed duration of the events.
-- column: median_call_ns DOUBLE The median call.
-- column: median_delay_ns DOUBLE The median time from a call's end to its event's start.
-- column: p99_delay_ns DOUBLE Its 99th percentile.
-- column: median_latency_ns DOUBLE The median delay not spent behind earlier work.
-- column: slow_calls BIGINT Outliers of that kind, as in `launches`.
-- column: long_latency_calls BIGINT Likewise.
-- column: short_work_calls BIGINT Likewise.
-- check: calls <= kernels
WITH calls AS (
    SELECT
        run, rank, launch_name,
        count(*) AS events,
        any_value(call_ns) AS own_ns,
        sum(gpu_ns) AS work_ns,
        min(delay_ns) AS delay_ns,
        arg_min(latency_ns, delay_ns::HUGEINT * 4294967296 + event_id) AS latency_ns,
        arg_min_null(outlier, delay_ns::HUGEINT * 4294967296 + event_id) AS outlier
    FROM _launch_delays
    WHERE _in_steps(step) AND _in_phase(trace_id, step)
    GROUP BY run, rank, trace_id, launch_id, launch_name
)

SELECT
    run, rank, launch_name,
    count(*) AS calls,
    sum(events)::BIGINT AS kernels,
    sum(own_ns)::BIGINT AS call_ns,
    sum(work_ns)::BIGINT AS gpu_ns,
    median(own_ns) AS median_call_ns,
    median(delay_ns) AS median_delay_ns,
    quantile_cont(delay_ns, 0.99) AS p99_delay_ns,
    median(latency_ns) AS median_latency_ns,
    count(*) FILTER (outlier = 'slow_call') AS slow_calls,
    count(*) FILTER (outlier = 'long_latency') AS long_latency_calls,
    count(*) FILTER (outlier = 'short_work' AND work_ns < own_ns) AS short_work_calls
FROM calls
GROUP BY run, rank, launch_name
ORDER BY run, rank, calls DESC, launch_name;
