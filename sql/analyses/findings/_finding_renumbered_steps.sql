-- summary: Ranks whose traces give a step another number than the job does.
-- scope: run
-- requires: rows of _aligned_traces WHERE step_offset <> 0
-- grain: run, code, title
SELECT
    run, 'data_gap' AS code, 'note' AS severity,
    'Steps are paired by their collectives, since the ranks count them differently. Step numbers here are higher than in the '
    || 'traces of ' || _ranks_text(_sorted_set(list(rank))) || ', by ' || if(min(step_offset) < max(step_offset), 'up to ', '')
    || max(step_offset) AS title,
    _sorted_set(list(rank)) AS ranks,
    'Start the profiler in the same step on every rank, and all of its steps can be compared.' AS advice,
    _evidence('collectives', run, 'ORDER BY collective_id, rank') AS evidence_sql
FROM _aligned_traces
SEMI JOIN (FROM _step_spans WHERE source = 'profiler_step') USING (trace_id)
WHERE step_offset <> 0
GROUP BY run;
