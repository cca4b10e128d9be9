-- summary: Costs that come from a replay are less sure beside a thread of which it is not known what it waits for.
-- scope: run
-- requires: rows of _side_threads
-- grain: run, code, title
SELECT
    run,
    'data_gap' AS code,
    'note' AS severity,
    'A side thread, such as a prefetcher, may or may not keep up with quicker steps, so the costs across ranks are less sure' AS title,
    _sorted_set(list(rank)) AS ranks,
    'Show its work by with_stack=True or record_function. `tracelake whatif` says what it assumes of that thread.' AS advice,
    _evidence('threads', run, '') AS evidence_sql
FROM _side_threads
SEMI JOIN _blame USING (run)
GROUP BY run;
