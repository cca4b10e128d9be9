-- summary: A server's ranks that are in different phases in one step, as when their step numbers do not line up.
-- scope: run
-- requires: rows of _step_phases
-- grain: run, code, title
WITH disputed AS (
    SELECT p.run
    FROM _step_phases AS p
    SEMI JOIN (FROM _step_spans WHERE source = 'profiler_step') USING (trace_id, step)
    INNER JOIN _aligned_traces USING (trace_id)
    GROUP BY p.run, capture, step + step_offset
    HAVING min(phase) <> max(phase)
)

SELECT
    run, 'data_gap' AS code, 'note' AS severity,
    'Ranks disagree on the phase of ' || _counted(count(*), 'step') || ', so unless they serve different requests, their step '
    || 'numbers do not line up and these times are wrong' AS title,
    'Ingest with --step-annotation and a glob for the engine''s own markers: steps are then paired by their collectives.' AS advice,
    _evidence('steps', run, 'ORDER BY step, rank') AS evidence_sql
FROM disputed
GROUP BY run;
