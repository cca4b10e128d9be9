-- summary: Each host span with the GPU work launched anywhere beneath it.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, event_id
-- caveat: Work on an autograd thread rolls up into the span that waited for it.
-- empty: No operators were recorded. Profile with ProfilerActivity.CPU.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
-- column: depth INTEGER Ancestors on its own thread.
-- column: name VARCHAR Name as recorded.
-- column: duration_ns BIGINT Its duration.
-- column: self_ns BIGINT The part that no child covers.
-- column: kernels BIGINT GPU events launched beneath it.
-- column: gpu_ns BIGINT Sum of their durations.
-- column: gpu_span_ns BIGINT Their first start to their last end; NULL for none.
-- column: gpu_start_ns BIGINT That first start.
-- column: category VARCHAR As in `host_events`.
-- column: start_ns BIGINT Start.
-- column: event_id BIGINT The row in `events`.
-- column: caller_id BIGINT Its parent, or for autograd work the span that waited for it.
-- check: (kernels = 0) = (gpu_span_ns IS NULL)
WITH launched AS (
    SELECT
        trace_id, launch_id, count(*) AS kernels, sum(duration_ns) AS gpu_ns,
        min(start_ns) AS start_ns, max(end_ns) AS end_ns
    FROM _gpu_work
    GROUP BY ALL
),

beneath AS (
    SELECT
        trace_id, event_id,
        sum(kernels)::BIGINT AS kernels,
        sum(gpu_ns)::BIGINT AS gpu_ns,
        min(start_ns) AS gpu_start_ns,
        max(end_ns) - min(start_ns) AS gpu_span_ns
    FROM _launch_ancestry
    INNER JOIN launched USING (trace_id, launch_id)
    GROUP BY trace_id, event_id
)

SELECT
    h.run, h.rank, trace_id, step, h.depth, name, duration_ns, self_ns,
    coalesce(kernels, 0) AS kernels,
    coalesce(gpu_ns, 0) AS gpu_ns,
    gpu_span_ns, gpu_start_ns, category, start_ns, event_id, caller_id
FROM host_events_v1 AS h
INNER JOIN (SELECT trace_id, event_id, caller_id FROM _host_context) USING (trace_id, event_id)
LEFT JOIN beneath USING (trace_id, event_id)
ORDER BY h.run, h.rank, start_ns, h.depth, event_id;
