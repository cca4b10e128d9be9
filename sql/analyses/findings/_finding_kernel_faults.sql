-- summary: Kernels on the path that fusing or aligning would save, with their operators.
-- scope: run
-- requires: rows of _path_costs WHERE cause IN ('unfused_kernels', 'unfused_attention', 'misaligned_gemm')
-- grain: run, code, title
WITH faults (cause, what, advice) AS (
    VALUES
    (
        'unfused_kernels', 'Runs of small elementwise kernels are not fused',
        'Fuse them with torch.compile, or use fused norms, rotary embeddings, activations and '
        || 'optimizers. The cost assumes that a fused run takes as long as its longest kernel, or a quarter as long if it has very many.'
    ),
    (
        'unfused_attention', 'Attention runs unfused, as a product, a softmax and a product',
        'Use scaled_dot_product_attention or FlashAttention (attn_implementation="sdpa" in '
        || 'Transformers). The cost is the work between the two products, which fusing removes.'
    ),
    (
        'misaligned_gemm', 'Matrix products fall back to slow kernels for unaligned sizes',
        'Pad their dimensions, such as the vocabulary or the sequence, to multiples of 8, or better '
        || '64. The cost assumes that aligned kernels take half the time.'
    )
),

operators AS (
    SELECT
        run, cause, coalesce(op_name, _short_text(name)) AS operator,
        sum(cost_ns) AS operator_ns, list(rank) AS ranks
    FROM _path_costs
    SEMI JOIN faults USING (cause)
    GROUP BY ALL
)

SELECT
    run,
    cause AS code,
    what || ' (' || array_to_string(list(operator ORDER BY operator_ns DESC, operator)[:3], ', ') || ')' AS title,
    sum(operator_ns) AS cost_ns,
    _sorted_set(flatten(list(ranks))) AS ranks,
    if(
        cause = 'unfused_kernels' AND _is_compiled_graph(arg_max(operator, (operator_ns, operator))),
        'They ran inside torch.compile, yet are not generated kernels: check that its backend is Inductor, and '
        || 'look for fallbacks with TORCH_LOGS=output_code. ' || regexp_extract(advice, 'The cost.*'),
        advice
    ) AS advice,
    _evidence('gpu_time_by_operator', run, '') AS evidence_sql
FROM operators
INNER JOIN faults USING (cause)
GROUP BY run, cause, what, advice;
