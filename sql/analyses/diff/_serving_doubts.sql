-- summary: What a comparison of two servers leaves out, and what may be a regression, in one row.
-- scope: runs
WITH compared AS MATERIALIZED (FROM _compared_steps WHERE phase IS NOT NULL),

asked AS MATERIALIZED (FROM _asked_steps INNER JOIN _diff_sides USING (run) SEMI JOIN compared USING (run, phase)),

sides AS (
    SELECT run, is_candidate, coalesce(sum(pause_ns), 0) / sum(duration_ns + coalesce(pause_ns, 0)) AS pause_frac
    FROM asked
    INNER JOIN (SELECT run, capture, step, pause_ns FROM _job_steps) USING (run, capture, step)
    GROUP BY ALL
),

pauses AS (
    SELECT
        'Pauses that are taken for an idle server''s are left out: ' || _percent_text(min(pause_frac) FILTER (NOT is_candidate))
        || ' of the baseline''s time in this phase, and ' || _percent_text(min(pause_frac) FILTER (is_candidate))
        || ' of the candidate''s. If both had requests waiting, its scheduler is slower.' AS doubt
    FROM sides
    HAVING min(pause_frac) FILTER (is_candidate) >= min(pause_frac) FILTER (NOT is_candidate) + 0.1
),

-- More tokens explain as much more time, at most.
unpaired AS (
    SELECT
        _percent_text(sum(a.duration_ns) / any_value(all_ns)) || ' of the candidate''s time in this phase is in steps of sizes that '
        || 'the baseline lacks, and that take longer than their tokens explain. They are not compared; see `analyze`.' AS doubt
    FROM (SELECT *, sum(duration_ns) OVER () AS all_ns FROM asked WHERE is_candidate) AS a
    ANTI JOIN compared AS c ON a.batch_size IS NOT DISTINCT FROM c.batch_size AND a.tokens IS NOT DISTINCT FROM c.tokens
    CROSS JOIN (SELECT median(duration_ns) AS usual_ns, median(tokens) AS usual_tokens FROM compared WHERE is_candidate)
    WHERE a.duration_ns > 1.25 * usual_ns * greatest(a.tokens / usual_tokens, 1)
    HAVING 10 * sum(a.duration_ns) >= any_value(all_ns)
),

replaying AS (
    SELECT is_candidate, avg(replays::INTEGER) AS replay_frac
    FROM _decode_replays
    INNER JOIN _diff_sides USING (run)
    SEMI JOIN (FROM _asked_spans SEMI JOIN compared USING (run, phase)) USING (trace_id, step)
    GROUP BY is_candidate
),

graphs AS (
    SELECT
        _percent_text(min(replay_frac) FILTER (NOT is_candidate)) || ' of the baseline''s decode steps replay a graph, and '
        || _percent_text(min(replay_frac) FILTER (is_candidate)) || ' of the candidate''s.' AS doubt
    FROM replaying
    HAVING max(replay_frac) - min(replay_frac) >= 0.1
)

SELECT string_agg(doubt, ' ' ORDER BY doubt) AS serving_doubt FROM (FROM pauses UNION ALL FROM unpaired UNION ALL FROM graphs);
