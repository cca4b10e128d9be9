-- summary: The operations and bytes that one call of each modelled operator needs.
-- scope: rank
WITH parsed AS MATERIALIZED (
    SELECT
        w.*, m.* EXCLUDE (name),
        -- One by one, since a list of tensors is nested more deeply.
        list_transform(try_cast(try_cast(input_dims AS JSON) AS JSON[]), lambda d: try_cast(d AS DOUBLE[])) AS dims,
        try_cast(try_cast(input_types AS JSON) AS VARCHAR[]) AS dtypes,
        try_cast(try_cast(input_values AS JSON) AS VARCHAR[]) AS settings
    FROM _modelled_work AS w
    INNER JOIN _modelled_operators AS m ON w.op_name = m.name
),

inputs AS MATERIALIZED (
    SELECT
        * REPLACE (causal_at + _scales_before_causal(op_name, dims) AS causal_at),
        _has_result_type(op_name, dtypes) AS has_result_type,
        dims[operand_at] AS a,
        dims[operand_at + 1] AS b,
        dims[operand_at + 2] AS c,
        _precision(dtypes[operand_at], names_tf32) AS precision,
        _element_bytes(dtypes[operand_at]) AS width,
        -- An absent tensor has no type.
        coalesce(_volume(dims[bias_at]) * _element_bytes(dtypes[bias_at]), 0) AS bias_bytes
    FROM parsed
),

-- Groups split the one side that has no axis for them: the rows, the columns or the inner length.
products AS (
    SELECT
        *,
        if(family = 'grouped_gemm' AND len(b) = 2, a[-2], _volume(a[:-2])) * b[-1] AS cells,
        cells * if(family = 'grouped_gemm' AND len(a) + len(b) = 4, dims[bias_at - 1][1], 1) AS outputs,
        -- With beta = 0 the added matrix is never read.
        bias_bytes > 0 AND (bias_at > 1 OR try_cast(settings[if(has_result_type, 5, 4)] AS DOUBLE) IS DISTINCT FROM 0)
            AS has_bias,
        coalesce(_fixed_result_bytes(op_name), _coded_bytes(settings[if(has_result_type, 4, result_type_at)]), width)
            AS output_width,
        -- An element of FP4 packs two values.
        2 * cells * a[-1] * if(precision = 'fp4', 2, 1) + if(has_bias, outputs, 0) AS call_flops,
        -- An operand that is broadcast over the batch is read once.
        if(family = 'batched_gemm', broadcast_inputs >> (operand_at - 1), 0) AS repeated,
        (_volume(if(repeated & 1 > 0, a[2:], a)) + _volume(if(repeated & 2 > 0, b[2:], b))) * width
        + outputs * output_width + if(has_bias, bias_bytes, 0)
            AS call_bytes
    FROM inputs
    WHERE family IN ('gemm', 'batched_gemm', 'grouped_gemm')
),

-- Settings 4 to 9: stride, padding, dilation, transposed, output padding, groups.
convolution_shapes AS (
    SELECT
        *,
        try_cast(settings[7] AS BOOLEAN) AS is_transposed,
        list_transform(a[3:], lambda size, axis: if(
            try_cast(settings[7] AS BOOLEAN),
            (size - 1) * _along(settings[4], axis) - 2 * _along(settings[5], axis)
            + _along(settings[6], axis) * (b[axis + 2] - 1) + _along(settings[8], axis) + 1,
            floor(
                (size + 2 * _along(settings[5], axis) - _along(settings[6], axis) * (b[axis + 2] - 1) - 1)
                / nullif(_along(settings[4], axis), 0)
            ) + 1
        )) AS output_sizes
    FROM inputs
    WHERE family = 'convolution'
),

convolutions AS (
    SELECT
        *,
        a[1] * if(is_transposed, b[2] * try_cast(settings[9] AS DOUBLE), b[1])
        * if(list_count(output_sizes) = len(output_sizes), list_product(output_sizes), NULL)
            AS outputs,
        2 * if(is_transposed, _volume(a), outputs) * _volume(b[2:])
        + if(bias_bytes > 0, outputs, 0) AS call_flops,
        (_volume(a) + _volume(b) + outputs) * width + bias_bytes AS call_bytes
    FROM convolution_shapes
),

-- The gradients of the input and of the weight each cost one convolution, if they are wanted.
convolution_gradients AS (
    SELECT
        *,
        try_cast(settings[11] AS BOOLEAN[]) AS wanted,
        wanted[1]::INTEGER + wanted[2]::INTEGER AS passes,
        _volume(dims[1]) AS outputs,
        passes * 2 * if(try_cast(settings[8] AS BOOLEAN), _volume(a), outputs) * _volume(b[2:])
        + if(wanted[3], outputs, 0) AS call_flops,
        (passes * (_volume(a) + _volume(b) + outputs) + if(wanted[3], dims[1][2], 0)) * width
            AS call_bytes
    FROM inputs
    WHERE family = 'convolution_backward'
),

-- Query, key and value are each [batch, heads, tokens, features].
attentions AS (
    SELECT
        *,
        least(a[3], b[3]) AS diagonal,
        a[1] * a[2] * CASE try_cast(settings[causal_at] AS BOOLEAN)
            WHEN false THEN a[3] * b[3]
            WHEN true THEN diagonal * (if(_masks_from_the_end(op_name), b[3], a[3]) - diagonal / 2)
        END AS scores,
        _volume(a) + _volume(b) + _volume(c) AS operands,
        _volume(a[:3]) * c[4] AS outputs,
        -- Backward recomputes the scores, and sums the gradients of heads that share a key.
        if(
            family = 'attention',
            2 * scores * (a[4] + c[4]),
            2 * scores * (3 * a[4] + 2 * c[4]) + a[1] * (a[2] - b[2]) * b[3] * (a[4] + c[4])
        ) AS call_flops,
        (if(family = 'attention', 1, 2) * operands + outputs) * width AS call_bytes
    FROM inputs
    WHERE family IN ('attention', 'attention_backward')
)

SELECT
    run, rank, op_name, family, input_dims, input_types, input_values, device_name, precision,
    calls, busy_ns, call_flops, call_bytes, parts
FROM (
    SELECT * FROM products
    UNION ALL BY NAME
    SELECT * FROM convolutions
    UNION ALL BY NAME
    SELECT * FROM convolution_gradients
    UNION ALL BY NAME
    SELECT * FROM attentions
);
