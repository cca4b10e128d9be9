-- summary: `kind_overlaps` over all ranks, in HTA's columns.
-- param: hta_memory BOOLEAN = true Whether copies and memsets count.
WITH slices AS (
    SELECT
        run, total_ns,
        if(coalesce(getvariable('hta_memory'), true), kinds, regexp_replace(kinds, '\+?memory', ''))
            AS shown
    FROM kind_overlaps_v1
)

SELECT
    run,
    _hta_kind(shown) AS kernel_type,
    sum(total_ns) / 1000 AS "sum",
    round(100 * sum(total_ns) / sum(sum(total_ns)) OVER (PARTITION BY run), 1) AS percentage
FROM slices
WHERE shown <> ''
GROUP BY run, shown
ORDER BY run, "sum" DESC, kernel_type;
