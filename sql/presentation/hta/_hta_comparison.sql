-- summary: Counts and durations by name, of one selection of `_hta_operations` and of two.
CREATE MACRO _hta_summary(operations) AS TABLE
SELECT
    cat, name,
    _hta_short_name(name::VARCHAR) AS short_name,
    count(*) AS counts,
    round(sum(dur), 3) AS total_duration,
    dense_rank() OVER (ORDER BY cat) - 1 AS cat_id,
    dense_rank() OVER (ORDER BY name) - 1 AS name_id
FROM query_table(operations)
GROUP BY cat, name
ORDER BY cat, name;

CREATE MACRO _hta_compared(control, test, is_short) AS TABLE
WITH sides AS (
    SELECT name::VARCHAR AS name, short_name, counts, total_duration, false AS is_test
    FROM _hta_summary(control)
    UNION ALL
    SELECT name::VARCHAR, short_name, counts, total_duration, true
    FROM _hta_summary(test)
)

SELECT
    if(is_short, short_name, name) AS shown,
    sum(if(is_test, 0, counts))::BIGINT AS control_counts,
    round(sum(if(is_test, 0, total_duration)), 3) AS control_total_duration,
    sum(if(is_test, counts, 0))::BIGINT AS test_counts,
    round(sum(if(is_test, total_duration, 0)), 3) AS test_total_duration,
    test_counts - control_counts AS diff_counts,
    round(test_total_duration - control_total_duration, 3) AS diff_duration,
    CASE sign(diff_counts) WHEN 1 THEN '+' WHEN -1 THEN '-' ELSE '=' END
        AS counts_change_categories,
    CASE
        WHEN control_counts = 0 THEN 'added'
        WHEN test_counts = 0 THEN 'deleted'
        WHEN diff_counts > 0 THEN 'increased'
        WHEN diff_counts < 0 THEN 'decreased'
        ELSE 'unchanged'
    END AS change
FROM sides
GROUP BY shown
ORDER BY shown;
