-- summary: Memory that a profiler trace shows to rise again and again, and never to fall. Only a snapshot has call sites.
-- scope: run
-- requires: rows of _allocations
-- grain: run, code, title
WITH floors AS (
    SELECT
        run, rank, trace_id, device, step, max(allocated_bytes) AS peak_bytes,
        min(at_ns) AS began_ns, min(allocated_bytes) AS floor_bytes,
        floor_bytes - lag(floor_bytes) OVER (PARTITION BY trace_id, device ORDER BY step) AS rise_bytes,
        trace_id <> lag(trace_id) OVER in_time AND (device IS NULL OR floor_bytes <= lag(floor_bytes) OVER in_time)
            AS starts_anew
    FROM _allocations
    SEMI JOIN _chosen_spans USING (trace_id, step)
    ANTI JOIN (FROM sources WHERE kind = 'snapshot') USING (run)
    GROUP BY run, rank, trace_id, device, step
    WINDOW in_time AS (PARTITION BY run, rank, device ORDER BY min(at_ns))
),

-- Less is a list of losses, or takes a thousand steps to matter.
judged AS (
    SELECT
        *,
        greatest(1e6, max(peak_bytes) OVER (PARTITION BY trace_id, device) / 1e3) AS least_bytes,
        -- Captures are judged together while each begins above the last. The host's frees between them are unseen.
        sum(coalesce(starts_anew, false)::INTEGER) OVER (PARTITION BY run, rank, device ORDER BY began_ns) AS series,
        lag(rise_bytes) OVER (PARTITION BY trace_id, device ORDER BY step) AS last_rise_bytes
    FROM floors
),

growing AS (
    SELECT
        run, rank, device, count(rise_bytes) AS steps,
        count(*) FILTER (rise_bytes >= least_bytes) AS rises,
        median(rise_bytes) FILTER (rise_bytes >= least_bytes) * rises / steps AS step_bytes
    FROM judged
    GROUP BY run, rank, device, series
    -- Caches, and buffers that grow to the longest batch, rise at odd times and then stay flat.
    HAVING rises >= if(rises = steps, 3, 4) AND min(rise_bytes / least_bytes) > -1
        AND NOT bool_or(rise_bytes < least_bytes AND last_rise_bytes < least_bytes)
)

SELECT DISTINCT ON (run)
    run, 'memory_growth' AS code, 'medium' AS severity,
    _sorted_set(list(rank) OVER (PARTITION BY run, device IS NULL)) AS ranks,
    if(device IS NULL, 'Host memory seems to grow by ', 'GPU memory grows by ') || _size(step_bytes) || ' a step on '
    || _ranks_text(ranks) AS title,
    'It rose in ' || rises || ' of ' || steps || ' steps, and never fell. ' || if(
        device IS NULL,
        'The profiler misses the freeing of host tensors that are older than the recording, so a full cache looks the '
        || 'same. If the process''s resident memory grows too, look for tensors that are kept, or their graphs.',
        'Unless that is a cache with a limit, a memory snapshot shows the call site that keeps these tensors.'
    ) AS advice,
    _evidence('memory_series', run, '') AS evidence_sql
FROM growing
ORDER BY run, step_bytes DESC, rank, device;
