-- summary: The fullest memory export by category, at the peak of each of 500 slices of time.
-- scope: run
WITH fullest AS (
    SELECT trace_id, min(at_ns) AS origin_ns, max(at_ns) - min(at_ns) + 1 AS span_ns
    FROM memory_categories_v1
    GROUP BY run, trace_id
    QUALIFY row_number() OVER (PARTITION BY run ORDER BY max(total_bytes) DESC, trace_id) = 1
)

SELECT run, rank, category, at_ns - origin_ns AS elapsed_ns, allocated_bytes
FROM memory_categories_v1
INNER JOIN fullest USING (trace_id)
QUALIFY row_number() OVER (
    PARTITION BY trace_id, category, 500 * (at_ns - origin_ns) // span_ns
    ORDER BY total_bytes DESC, at_ns
) = 1
ORDER BY run, category, elapsed_ns;
