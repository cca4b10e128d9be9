-- summary: The run's own kernel rules that match no kernel.
-- scope: run
-- requires: rows of run_settings WHERE len(kernel_patterns) > 0
-- grain: run, doubt
-- column: run VARCHAR Run name.
-- column: doubt VARCHAR In words.
WITH names AS (SELECT DISTINCT run, name FROM _span_names WHERE _is_gpu_work(category))

SELECT
    run,
    'The kernel rule ''' || pattern || ''' matches nothing. A rule is held against the whole name, '
    || 'which --format csv prints.' AS doubt
FROM (SELECT run, unnest(kernel_patterns) AS pattern FROM run_settings)
INNER JOIN names USING (run)
GROUP BY run, pattern
HAVING NOT bool_or(regexp_matches(coalesce(name, ''), pattern));
