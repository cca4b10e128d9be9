-- summary: Statistics of calls by name, with the cheapest names pooled as `others`.
-- param: hta_names BIGINT = 10 With more names than this, at most this many stay apart.
-- param: hta_ratio DOUBLE = 0.8 Of those, only as many as cover this share of the time.
-- param: hta_kept VARCHAR[] Regular expressions for names that are never pooled.
CREATE MACRO _hta_folded(calls) AS TABLE
WITH names AS (
    SELECT
        run, rank, kind, name,
        count(*) OVER peers <= coalesce(getvariable('hta_names'), 10)
        OR (
            row_number() OVER by_cost <= coalesce(getvariable('hta_names'), 10)
            AND sum(total_ns) OVER by_cost - total_ns
            < coalesce(getvariable('hta_ratio'), 0.8) * sum(total_ns) OVER peers
        )
        OR list_bool_or([regexp_matches(name, p) FOR p IN getvariable('hta_kept')::VARCHAR[]])
            AS is_apart
    FROM (
        SELECT run, rank, kind, name, sum(duration_ns) AS total_ns
        FROM query_table(calls)
        GROUP BY ALL
    )
    WINDOW
        peers AS (PARTITION BY run, rank, kind),
        by_cost AS (PARTITION BY run, rank, kind ORDER BY total_ns DESC, name)
)

SELECT
    run,
    if(is_apart, names.name, 'others') AS name,
    sum(duration_ns) / 1000 AS "sum (us)",
    max(duration_ns) / 1000 AS "max (us)",
    min(duration_ns) / 1000 AS "min (us)",
    coalesce(stddev_samp(duration_ns), 0) / 1000 AS stddev,
    avg(duration_ns) / 1000 AS "mean (us)",
    kind AS kernel_type,
    rank
FROM query_table(calls)
INNER JOIN names USING (run, rank, kind, name)
GROUP BY ALL;
