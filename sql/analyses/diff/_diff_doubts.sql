-- summary: Why the two recordings may not be comparable, in one row.
-- scope: runs
WITH sides AS (
    SELECT
        run,
        run IN (SELECT run FROM problems WHERE code = 'truncated' AND rank IS NOT NULL) AS is_cut,
        run IN (SELECT run FROM _dispatch_only) AS is_dispatch_only,
        run IN (SELECT run FROM _gpu_work) AS has_gpu,
        run IN (SELECT run FROM _job_steps WHERE left_out = 'evaluation') AND NOT _are_steps_asked() AS evaluates,
        run IN (SELECT run FROM graph_replays_v1 WHERE replays > 0) AS has_replays,
        run IN (SELECT run FROM _replayed_work) AS is_aligned
    FROM _diff_sides
)

SELECT
    bool_and(has_replays) AND min(is_aligned) <> max(is_aligned) AS has_other_names,
    NOT bool_or(is_cut OR is_dispatch_only) AND min(has_gpu) = max(has_gpu) AS is_comparable,
    CASE
        WHEN bool_or(is_cut)
            THEN 'A trace of run ' || min(run) FILTER (is_cut) || ' is cut short, so its steps may lack work.'
        WHEN bool_or(is_dispatch_only)
            THEN 'The steps of run ' || min(run) FILTER (is_dispatch_only) || ' time only the dispatch, and not XLA''s work.'
        WHEN NOT is_comparable THEN 'Only run ' || min(run) FILTER (has_gpu) || ' recorded GPU work.'
        WHEN has_other_names THEN 'Only run ' || min(run) FILTER (is_aligned)
            || ' has a capture of its graphs, so GPU work is compared by kernel alone.'
        WHEN bool_or(evaluates) THEN 'Steps that only evaluate are left out, so their time is not compared.'
    END AS doubt
FROM sides;
