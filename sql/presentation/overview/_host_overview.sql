-- summary: For a job without a GPU: the largest labels on its path, and the largest spans under no operator.
-- scope: run
-- grain: run, kind, name
WITH parts AS (
    SELECT
        run, total_ns, all_ns, unnest(['label', 'span']) AS kind,
        unnest([
            annotation,
            if(op_name IS NULL AND bound_by = 'host' AND name IS DISTINCT FROM annotation, name, NULL)
        ]) AS part
    FROM _path_totals
)

SELECT run, kind, _span_text(part) AS name, sum(total_ns) / any_value(all_ns) AS path_frac
FROM parts
WHERE part IS NOT NULL
GROUP BY run, kind, name
HAVING path_frac >= 0.05
QUALIFY row_number() OVER (PARTITION BY run, kind ORDER BY path_frac DESC, name) <= 4
ORDER BY run, kind, path_frac DESC, name;
