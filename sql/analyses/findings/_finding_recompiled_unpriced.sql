-- summary: Recompiling that has no cost in the typical steps: it is in others, or torch.compile has given up.
-- scope: run
-- requires: rows of _compile_rounds WHERE is_recurring OR is_given_up
-- grain: run, code, title
SELECT
    run,
    'recompilation' AS code,
    'medium' AS severity,
    if(
        bool_or(is_given_up),
        'torch.compile has probably hit its limit on recompiling a function, and runs its new cases uncompiled',
        'torch.compile compiles again and again, though little in the typical steps'
    ) AS title,
    _sorted_set(list(rank)) AS ranks,
    _recompiling_advice() AS advice,
    _evidence('operator_stats', run, 'AND name ILIKE ''%compile%''') AS evidence_sql
FROM _compile_rounds
WHERE is_given_up OR (is_recurring AND run NOT IN (
    SELECT run FROM _finding_recompiled_frames UNION ALL SELECT run FROM _blamed_ranks WHERE cause = 'torch.compile'
))
GROUP BY run;
