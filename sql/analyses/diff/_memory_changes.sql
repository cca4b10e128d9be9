-- summary: The highest peak in the snapshots of two runs, whole and by call site.
-- scope: runs
WITH fullest AS (
    SELECT DISTINCT ON (is_candidate) is_candidate, run, rank, trace_id, device, peak_allocated_bytes
    FROM _fullest_snapshots
    INNER JOIN _diff_sides USING (run)
    ORDER BY is_candidate, peak_allocated_bytes DESC, rank
),

sides AS (
    SELECT
        run,
        run IN (FROM _exhausted_runs) AS has_died,
        trace_id IN (SELECT trace_id FROM _lifetimes WHERE born_id >= 0) AS has_history
    FROM fullest
),

obstacles AS (
    SELECT CASE
        WHEN bool_or(has_died) THEN 'Run ' || max(run) FILTER (has_died) || ' ran out of memory, so its peak is less than it needs.'
        WHEN min(has_history) <> max(has_history)
            THEN 'The snapshot of run ' || min(run) FILTER (NOT has_history) || ' has no history, so its peak is unknown.'
    END AS obstacle
    FROM sides
),

held AS (
    SELECT is_candidate, 'memory' AS section, 'peak allocated' AS name, peak_allocated_bytes AS held_bytes, rank FROM fullest
    UNION ALL
    SELECT is_candidate, 'memory_holder', _short_site(holder), held_bytes, NULL
    FROM _snapshot_holdings
    INNER JOIN fullest USING (trace_id, device)
    WHERE NOT is_failure
),

changes AS (
    SELECT
        section, name,
        coalesce(sum(held_bytes) FILTER (NOT is_candidate), 0)::BIGINT AS baseline_bytes,
        coalesce(sum(held_bytes) FILTER (is_candidate), 0)::BIGINT AS candidate_bytes,
        candidate_bytes - baseline_bytes AS change_bytes,
        change_bytes / nullif(baseline_bytes, 0) AS change_frac,
        CASE
            WHEN bool_and(is_candidate) THEN 'added'
            WHEN NOT bool_or(is_candidate) THEN 'removed'
            ELSE if(change_bytes = 0, 'unchanged', 'changed')
        END AS status,
        min(rank) FILTER (NOT is_candidate) AS baseline_rank,
        min(rank) FILTER (is_candidate) AS candidate_rank
    FROM held
    WHERE (SELECT count(*) FROM fullest) = 2
    GROUP BY section, name
)

SELECT
    changes.*,
    row_number() OVER (PARTITION BY section ORDER BY abs(change_bytes) DESC, name) AS position,
    if(section = 'memory', obstacle, NULL) AS doubt,
    if(section = 'memory', obstacle IS NULL, NULL) AS is_comparable
FROM changes, obstacles;
