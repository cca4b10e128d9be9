-- summary: For a job without a GPU: the largest labels on its path, and the largest spans under no operator.
-- scope: run
-- requires: rows of _step_overview WHERE NOT has_gpu
-- grain: run, kind, name
-- column: run VARCHAR Run name.
-- column: kind VARCHAR `label` or `span`.
-- column: name VARCHAR In short.
-- column: path_frac DOUBLE Its share of the path.
-- column: is_fetch BOOLEAN Whether it is all loading of data, which a rule judges.
WITH parts AS (
    SELECT
        run, total_ns, all_ns, annotation, unnest(['label', 'span']) AS kind,
        unnest([annotation, if(op_name IS NULL AND bound_by = 'host', name, NULL)]) AS part
    FROM _path_totals
    SEMI JOIN (FROM _step_overview WHERE NOT has_gpu) USING (run)
)

SELECT
    run, kind, _span_text(part) || _agreed_text(caller_text) AS name,
    sum(total_ns) / any_value(all_ns) AS path_frac,
    bool_and(_is_loading(part) OR _is_loading(annotation) IS true) AS is_fetch
FROM parts
LEFT JOIN (
    SELECT run, name AS part, _agreed_text(caller_text) AS caller_text FROM _builtin_callers GROUP BY run, name
) USING (run, part)
WHERE part IS NOT NULL
GROUP BY run, kind, _span_text(part)
HAVING path_frac >= 0.05
QUALIFY row_number() OVER (PARTITION BY run, kind ORDER BY path_frac DESC, name) <= 4
ORDER BY run, kind, path_frac DESC, name;
