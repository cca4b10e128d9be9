-- summary: Memory that a profiler trace shows to go on rising. Only a snapshot has call sites.
-- scope: run
-- requires: rows of _allocations
-- grain: run, code, title
WITH floors AS MATERIALIZED (
    SELECT
        *, lag(rise_bytes) OVER in_time AS last_rise_bytes, ntile(4) OVER in_time AS quarter,
        sum(coalesce(steps_since, 1)) OVER in_time AS elapsed
    FROM _step_floors
    WINDOW in_time AS (PARTITION BY run, rank, device, series ORDER BY began_ns)
),

steady AS (
    SELECT
        run, rank, device, count(rise_bytes) AS steps,
        count(*) FILTER (rise_bytes >= least_bytes) AS rises,
        median(rise_bytes) FILTER (rise_bytes >= least_bytes) * rises / steps AS step_bytes,
        'It rose in ' || rises || ' of ' || steps || ' steps, and never fell. ' AS seen
    FROM floors
    GROUP BY run, rank, device, series
    -- Caches, and buffers that grow to the longest batch, rise at odd times and then stay flat.
    HAVING rises >= if(rises = steps, 3, 4) AND min(rise_bytes / least_bytes) > -1
        AND NOT bool_or(rise_bytes < least_bytes AND last_rise_bytes < least_bytes)
),

-- Where batches vary, or only some steps keep something, the least of several steps still rises evenly.
quarters AS (
    SELECT
        run, rank, device, series, count(*) AS steps, count(*) - count(steps_since) AS starts, max(least_bytes) AS least_bytes,
        max(floor_bytes) - min(floor_bytes) AS spread_bytes, min(floor_bytes) AS low_bytes,
        low_bytes - lag(low_bytes) OVER in_time AS gain_bytes,
        gain_bytes / (min(elapsed) - lag(min(elapsed)) OVER in_time) AS rate_bytes
    FROM floors
    GROUP BY run, rank, device, series, quarter
    WINDOW in_time AS (PARTITION BY run, rank, device, series ORDER BY quarter)
),

uneven AS (
    SELECT
        run, rank, device, avg(rate_bytes) AS step_bytes,
        'Its low point rose in each quarter of ' || sum(steps) || ' steps. ' AS seen
    FROM quarters
    ANTI JOIN (SELECT run, rank FROM steady) USING (run, rank)
    GROUP BY run, rank, device, series
    HAVING
        sum(steps) >= 12 AND sum(starts) = 1 AND min(rate_bytes) >= greatest(max(rate_bytes) / 3, max(least_bytes))
        -- Chance can order four lows, but not by more than the steps vary.
        AND sum(gain_bytes) >= 1.5 * max(spread_bytes)
),

growing AS (FROM steady UNION ALL BY NAME FROM uneven)

SELECT DISTINCT ON (run)
    run, 'memory_growth' AS code, 'medium' AS severity,
    _sorted_set(list(rank) OVER (PARTITION BY run, device IS NULL)) AS ranks,
    if(device IS NULL, 'Host memory seems to grow by ', 'GPU memory grows by ') || _size(step_bytes) || ' a step on '
    || _ranks_text(ranks) AS title,
    seen || if(
        device IS NULL,
        'The profiler misses the freeing of host tensors that are older than the recording, so a full cache looks the '
        || 'same. If the process''s resident memory grows too, look for tensors that are kept, or their graphs.',
        'Unless that is a cache with a limit, or inputs that get longer, a memory snapshot shows the call site that keeps these tensors.'
    ) AS advice,
    _evidence('memory_series', run, '') AS evidence_sql
FROM growing
ORDER BY run, step_bytes DESC, rank, device;
