-- summary: Launches and whole steps whose GPU records are lost, or cut off.
-- scope: run
-- requires: rows of _lost_launches
-- grain: run, code, title
SELECT
    run, 'data_gap' AS code, 'note' AS severity,
    'GPU records are lost: ' || sum(lost) || if(sum(lost) = 1, ' launch has', ' launches have')
    || ' no kernel' || coalesce(
        ', among them all of step ' || nullif(_ranges(_sorted_set(list(step) FILTER (lost = launches))), ''), ''
    ) AS title,
    _sorted_set(list(rank)) AS ranks,
    'The GPU looks idler than it was, so steps with losses are left out where there are others. Record '
    || 'fewer steps, one cycle for each process, and with no other profiler attached.' AS advice,
    _evidence('steps', run, '') AS evidence_sql
FROM _lost_launches
WHERE lost > 0
GROUP BY run
UNION ALL
SELECT
    run, 'data_gap', 'note',
    'The recording stops while GPU work of the typical step is still queued, so the step is longer than it looks',
    _sorted_set(list(rank)), 'Record more steps, or wait for the GPU before the profiler stops.', _evidence('steps', run, '')
FROM _lost_launches
SEMI JOIN _chosen_spans USING (trace_id, step)
WHERE is_cut_off
GROUP BY run;
