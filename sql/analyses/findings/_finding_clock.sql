-- summary: A GPU clock that disagrees with the host's.
-- scope: run
-- requires: rows of _clock_faults
-- grain: run, code, title
SELECT
    run, 'data_gap' AS code, 'note' AS severity,
    'The GPU''s clock disagrees with the host''s by ' || _duration(max(error_ns)) || ' or more: kernels '
    || if(is_early, 'start before their launches', 'end after the call that waited for them') AS title,
    _sorted_set(list(rank)) AS ranks,
    'Kernels'' durations hold, but launch delays, idle causes and the critical path may be wrong. '
    || 'Record again, with a newer profiler if there is one.' AS advice,
    _evidence('launches', run, '') AS evidence_sql
FROM _clock_faults
GROUP BY run, is_early;
