-- summary: The call site whose memory grows most, and ranks that hold much more than their peers.
-- scope: run
-- requires: snapshot
-- grain: run, code, title
WITH attempts AS (SELECT trace_id, attempt < max(attempt) OVER (PARTITION BY run, rank) AS is_past FROM _snapshot_attempts),

growing AS (
    SELECT DISTINCT ON (run)
        g.*, peak_allocated_bytes, is_past,
        (g.trace_id, call_site) IN (SELECT trace_id, call_site FROM _snapshot_stacks WHERE _makes_optimizer_state(frames)) AS is_state,
        _sorted_set(list(rank) OVER (PARTITION BY run, call_site, is_past)) AS ranks,
        count(DISTINCT call_site) OVER (PARTITION BY run, is_past) - 1 AS others,
        sum(point_growth_bytes) OVER (PARTITION BY run, rank, basis, is_past) AS all_growth_bytes
    FROM memory_growth_v1 AS g
    INNER JOIN _fullest_snapshots USING (run, rank)
    INNER JOIN attempts ON g.trace_id = attempts.trace_id
    ORDER BY run, is_past, growth_bytes DESC, rank, call_site
),

-- Peers that ran out of memory never reached their peak.
comparable AS (
    FROM (SELECT *, (run, rank) IN (SELECT run, rank FROM oom_events_v1) AS has_failed FROM memory_by_rank_v1)
    WINDOW whole AS (PARTITION BY run)
    QUALIFY has_failed OR 2 * sum(has_failed::INTEGER) OVER whole < count(*) OVER whole - 1
),

heavy AS (
    SELECT DISTINCT ON (run) *, _sorted_set(list(rank) OVER (PARTITION BY run)) AS ranks
    FROM comparable
    WHERE is_outlier
    ORDER BY run, excess_bytes DESC, rank
)

SELECT
    run,
    'memory_growth' AS code,
    -- By how soon it would add as much as the whole peak.
    CASE
        WHEN is_past THEN 'low'
        WHEN 1e3 * all_growth_bytes >= peak_allocated_bytes AND NOT is_state THEN 'high'
        WHEN 1e5 * all_growth_bytes >= peak_allocated_bytes THEN 'medium'
        ELSE 'low'
    END AS severity,
    'Memory from ' || _short_site(call_site) || if(is_past, ' grew', ' grows') || ' by ' || _size(point_growth_bytes) || ' a ' || basis || ' on '
    || _ranks_text(ranks) || if(is_past, ', before a restart (inferred)', '') AS title,
    ranks,
    'It rose from ' || _size(first_bytes) || ' to ' || _size(last_bytes) || ' over ' || points || ' ' || basis || 's'
    || if(is_inferred, ', which are inferred from stacks. ', '. ')
    || if(is_past, 'The later snapshots do not show that, or are too few to. ', '')
    || if(others > 0, 'So did ' || _counted(others, 'other call site') || '. ', '')
    || if(all_growth_bytes > 1.1 * point_growth_bytes, 'Together they add ' || _size(all_growth_bytes) || ' a ' || basis || '. ', '')
    || if(
        is_state,
        'It is an optimizer''s state, which stops growing once every parameter, such as an expert''s, has had a gradient. '
        || 'It is a leak only if new optimizers are made, and the old ones kept.',
        'Unless that is a cache with a limit, look for what keeps these tensors: a list of outputs, or a '
        || 'loss summed without .item() or .detach().'
    ) AS advice,
    _evidence('memory_growth', run, '') AS evidence_sql
FROM growing
UNION ALL
SELECT
    run, 'memory_imbalance', 'low',
    'Rank ' || rank || ' peaks at ' || _size(peak_allocated_bytes) || ', against ' || _size(peer_bytes) || ' on its peers'
    || if(len(ranks) > 1, '; ' || _ranks_text(ranks) || ' are high', ''),
    ranks,
    coalesce(_size(site_excess_bytes) || ' of the excess is from ' || _short_site(call_site) || '. ', '')
    || 'Look for longer inputs, or work that only this rank does. Between pipeline stages it is usual.',
    _evidence('memory_by_rank', run, '')
FROM heavy;
