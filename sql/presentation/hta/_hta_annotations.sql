-- summary: The annotations of `call_tree`, by name, in HTA's columns.
-- param: hta_on_gpu BOOLEAN = true Whether to time the GPU work beneath a span, or the span.
WITH spans AS (
    SELECT
        run, rank, '' AS kind, name,
        if(coalesce(getvariable('hta_on_gpu'), true), gpu_ns, duration_ns) AS duration_ns
    FROM call_tree_v1
    WHERE
        category = 'user_annotation' AND _in_steps(step)
        AND (kernels > 0 OR NOT coalesce(getvariable('hta_on_gpu'), true))
)

SELECT * EXCLUDE (kernel_type) FROM _hta_folded('spans')
ORDER BY run, rank, name;
