-- summary: Slow ranks that nobody waits for while the recording lasts.
-- scope: run
-- requires: rows of _lone_laggards
-- grain: run, code, title
SELECT
    run, 'straggler' AS code, 'note' AS severity,
    'A step takes ' || _duration(max(own_ns)) || ' on ' || _ranks_text(_sorted_set(list(rank))) || ' and '
    || _duration(arg_max(peers_ns, own_ns)) || ' on peers, but no rank communicates in the recording' AS title,
    _sorted_set(list(rank)) AS ranks,
    'If they meet later, as in local SGD, all will wait. Compare their input and machines. '
    || _predict_text(run, '--fix-rank ' || _ranges(_sorted_set(list(rank)))) AS advice,
    _evidence('steps', run, 'ORDER BY step, rank') AS evidence_sql
FROM _lone_laggards
GROUP BY run;
