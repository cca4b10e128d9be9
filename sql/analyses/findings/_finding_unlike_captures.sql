-- summary: Captures of which one's steps are all longer than all of another's, so that no step is typical of both.
-- scope: run
-- requires: rows of _chosen_steps WHERE capture > 0
-- grain: run, code, title
WITH captures AS (
    SELECT run, capture, min(duration_ns) AS least_ns, median(duration_ns) AS usual_ns, max(duration_ns) AS most_ns
    FROM _chosen_steps
    WHERE phase IS NULL
    GROUP BY run, capture
    HAVING count(*) >= 3
)

SELECT
    run, 'data_gap' AS code, 'note' AS severity,
    'Steps take ' || _duration(max(usual_ns)) || ' in capture ' || arg_max(capture, usual_ns) || ' and ' || _duration(min(usual_ns))
    || ' in capture ' || arg_min(capture, usual_ns) || ', and these results blend them' AS title,
    'Ingest each capture with a --run of its own, and use `tracelake diff`.' AS advice,
    _evidence('job_steps', run, '') AS evidence_sql
FROM captures
GROUP BY run
HAVING max(least_ns) > 1.1 * min(most_ns);
