-- summary: Ranks that make the others wait. The stake is the lead over the next slowest.
-- scope: run
-- requires: rows of _leading_stragglers
-- grain: run, code, title
WITH groups AS (
    SELECT
        run, is_leading,
        _sorted_set(list(rank)) AS ranks,
        max(excess_ns) AS excess_ns,
        arg_max(cause, (excess_ns, rank)) AS cause,
        arg_max(cause_kind, (excess_ns, rank)) AS cause_kind,
        string_agg(DISTINCT host, ', ' ORDER BY host) AS hosts
    FROM _leading_stragglers
    GROUP BY run, is_leading
),

on_path AS (SELECT run, sum(straggler_ns) AS path_ns FROM _path_costs GROUP BY run)

SELECT
    run,
    if(is_leading, 'straggler', 'hidden_straggler') AS code,
    if(is_leading, NULL, 'low') AS severity,
    _capitalised(_ranks_text(ranks)) || if(len(ranks) = 1, ' is ', ' are ')
    || if(is_leading, _duration(path_ns) || ' a step ', '') || 'slower than the '
    || if(is_leading AND count(*) OVER (PARTITION BY run) > 1, 'next slowest', 'others') || CASE cause_kind
        WHEN 'kernels' THEN ', in GPU kernels (above all ' || _short_text(cause) || ')'
        WHEN 'untraced' THEN ', in untraced host time'
        ELSE coalesce(', in ' || if(cause_kind IS NULL, NULL, cause), '')
    END || if(is_leading, '', ', hidden behind a slower rank') AS title,
    if(is_leading, path_ns, 0) AS cost_ns,
    ranks,
    CASE
        WHEN NOT is_leading THEN 'It is ' || _duration(excess_ns) || ' a step slower, but fixing it '
            || 'gains nothing until the slower rank is fixed. '
        WHEN cause_kind = 'kernels' THEN 'Give these ranks less work (layers, tokens, experts), or '
            || 'check their GPUs for throttling' || coalesce(' on ' || hosts, '') || '. '
        WHEN cause_kind = 'untraced' THEN 'Find the code with record_function or with_stack=True; '
            || 'garbage collection, logging and checkpoints are usual causes. '
        ELSE 'Compare that code''s input, storage and CPU on these ranks with the others''. '
    END || 'Predict the gain: tracelake whatif --run ' || run || ' --fix-rank '
    || _ranges(_sorted_set(flatten(list(ranks) OVER (PARTITION BY run ORDER BY NOT is_leading))))
        AS advice,
    _evidence('stragglers', run, 'ORDER BY excess_ns DESC') AS evidence_sql
FROM groups
LEFT JOIN on_path USING (run);
