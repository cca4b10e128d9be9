-- summary: The operators that have a cost model, and where among the inputs (from 1) each keeps
--   its first operand, its bias and its causal flag. Wrappers such as `aten::linear`,
--   `aten::conv2d` and `aten::scaled_dot_product_attention` end in one of these.
-- scope: runs
-- grain: name
SELECT * FROM (
    VALUES
    ('aten::mm', 'gemm', 1, NULL, NULL),
    ('aten::_int_mm', 'gemm', 1, NULL, NULL),
    ('aten::_scaled_mm', 'gemm', 1, 5, NULL),
    ('aten::addmm', 'gemm', 2, 1, NULL),
    ('aten::addmm_', 'gemm', 2, 1, NULL),
    ('aten::_addmm_activation', 'gemm', 2, 1, NULL),
    ('aten::bmm', 'batched_gemm', 1, NULL, NULL),
    ('aten::baddbmm', 'batched_gemm', 2, 1, NULL),
    ('aten::baddbmm_', 'batched_gemm', 2, 1, NULL),
    ('aten::convolution', 'convolution', 1, 3, NULL),
    ('aten::_convolution', 'convolution', 1, 3, NULL),
    ('aten::convolution_backward', 'convolution_backward', 2, NULL, NULL),
    ('aten::_scaled_dot_product_flash_attention', 'attention', 1, NULL, 5),
    ('aten::_scaled_dot_product_efficient_attention', 'attention', 1, NULL, 7),
    ('aten::_scaled_dot_product_cudnn_attention', 'attention', 1, NULL, 7),
    ('aten::_scaled_dot_product_flash_attention_backward', 'attention_backward', 2, NULL, 12),
    ('aten::_scaled_dot_product_efficient_attention_backward', 'attention_backward', 2, NULL, 12),
    ('aten::_scaled_dot_product_cudnn_attention_backward', 'attention_backward', 2, NULL, 15)
) AS operators (name, family, operand_at, bias_at, causal_at);
