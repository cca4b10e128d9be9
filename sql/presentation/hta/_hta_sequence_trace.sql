-- summary: `events`, with the operators and kernels of the most frequent sequences marked.
-- param: hta_top BIGINT = 5 How many sequences to mark.
-- param: hta_compress BOOLEAN = true Whether other kernels lose their names and arguments.
WITH frequent AS (
    SELECT run, rank, pattern, json_object('Patterns', json_object(pattern, "count")) AS extra_args
    FROM _hta_sequences
    QUALIFY row_number() OVER (PARTITION BY run, rank ORDER BY "count" DESC, pattern)
        <= coalesce(getvariable('hta_top'), 5)
),

spans AS (
    SELECT trace_id, event_id, extra_args
    FROM _span_kernels AS s
    INNER JOIN frequent AS f
        ON s.run = f.run AND s.rank = f.rank
        AND array_to_string([op_name] || kernel_names, '|') = f.pattern
),

marks AS (
    SELECT trace_id, event_id, extra_args FROM spans
    UNION
    SELECT trace_id, work.event_id, extra_args
    FROM spans
    INNER JOIN _launch_ancestry USING (trace_id, event_id)
    INNER JOIN _gpu_work AS work USING (trace_id, launch_id)
),

marked AS (
    SELECT
        *,
        category = 'kernel' AND extra_args IS NULL AND coalesce(getvariable('hta_compress'), true)
            AS is_compressed
    FROM events
    LEFT JOIN marks USING (trace_id, event_id)
)

SELECT * REPLACE (
    if(is_compressed, 'other kernel', name) AS name, if(is_compressed, NULL, args) AS args
)
FROM marked
ORDER BY run, trace_id, event_id;
