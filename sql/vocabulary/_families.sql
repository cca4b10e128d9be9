-- summary: The family of a kernel: by its name, and by its operator as a second witness.

-- The first match wins, so the specific comes before what it is made of.
CREATE MACRO _family_of_kernel(name) AS
    CASE
        -- Inductor lists the operators that it fused, and those name no library's kernel.
        WHEN regexp_matches(name, '^triton_(poi|per|red|for|tem|spl|_|\d*$)') THEN CASE
            WHEN regexp_matches(name, '^triton_tem.*(flex|attention)') THEN 'attention'
            WHEN regexp_matches(name, '^triton_tem.*conv') THEN 'convolution'
            WHEN starts_with(name, 'triton_tem') THEN 'gemm'
            WHEN regexp_matches(name, '^triton_(per|red).*softmax') THEN 'softmax'
            WHEN regexp_matches(name, '^triton_(per|red).*(_norm|rsqrt)') THEN 'normalization'
            WHEN regexp_matches(name, '^triton_(per|red|spl)') THEN 'reduction'
            ELSE 'elementwise'
        END
        -- Ascend names the call and then the task, which may only prepare its operands.
        WHEN regexp_matches(name, '(?:^trans|^aclnn\w+)_(TransData|Transpose)|_MemSet$') THEN 'copy'
        WHEN regexp_matches(name, '^aclnn\w+_(Cast|Add\w*|Axpy|Sub|Muls?|(Real)?Div|Sqrt|Pow|Neg|Equal|(Zeros|Ones)Like)$')
            THEN 'elementwise'
        -- ATen's generic kernels, whose template arguments may spell anything.
        WHEN regexp_matches(name, 'multi_tensor_apply')
            THEN if(regexp_matches(name, '(?i)adam|sgd|lamb[^d]|adagrad'), 'optimizer', 'elementwise')
        WHEN regexp_matches(name, 'index_elementwise|scatter_gather_elementwise') THEN 'indexing'
        WHEN regexp_matches(name, 'elementwise_(kernel|grid_stride)|xpu::\w*Elementwise') THEN 'elementwise'
        WHEN regexp_matches(name, 'native::reduce_kernel') THEN 'reduction'
        -- The caches of serving engines, whose kernels are named after attention's.
        WHEN regexp_matches(name, '(?i)_and_cache|store_kv|set_(mla_)?kv|append_?paged_?kv|kv_indices')
            THEN 'indexing'
        -- vLLM, SGLang, AITER, CK and Triton's matmul_ogs; TensorRT-LLM's batched products.
        WHEN regexp_matches(name, concat_ws(
            '|',
            '(?i)(^|[^a-z])f?moe|(?-i:Moe|MoE)|expert|routing|topk_?gating|grouped_topk|topk_softmax',
            'matmul_ogs|finalize_matmul|bitmatrix|^_topk_forward|^bmm_\w+_t\d+x\d+',
            'grouped_?(gemm|mm)|GroupProblemShape|m_grouped|expandInputRows|doActivationKernel'
        )) THEN 'moe'
        -- FlashAttention, cuDNN, FlashInfer, FlashMLA, AOTriton, CK and AITER.
        WHEN regexp_matches(name, concat_ws(
            '|',
            '(?i)attention|attn|fmha|flash_(fwd|bwd)|flash::|sdpa|(^|[^a-z])(mla|mha|pa)_',
            '(Batch|Single)(Prefill|Decode)|MergeStates?|^bwd_(kernel_d|preprocess)',
            '^_fwd_(grouped_)?kernel(_stage\d)?$'
        )) THEN 'attention'
        -- cuDNN and MIOpen, with the layout changes and casts that they run around a convolution.
        WHEN regexp_matches(name, concat_ws(
            '|',
            '(?i)conv(olve|olution|[123]d|_|[^a-z]|$)|fprop|dgrad|wgrad|winograd|scudnn|hcudnn',
            'implicit_?gemm|^igemm_|im2(d2)?col|col2im|nchwToNhwc|nhwcToNchw|^SubTensorOp',
            '^batched_transpose_\d|^transpose_(NCHW|CNHW)|xdlops_bwd_weight'
        )) THEN 'convolution'
        -- cuBLAS, nvjet, CUTLASS, Tensile (Cijk), CK, DeepGEMM and the quantised products. FBGEMM has much else.
        WHEN regexp_matches(name, concat_ws(
            '|',
            '(?i)(^|[^b]|(^|[^f])b)gemm|gemv|nvjet|Cijk_|matmul|splitKreduce|marlin|machete|wvSplitK|LLMM',
            'scaled_mm|^cublas'
        )) THEN 'gemm'
        WHEN regexp_matches(name, concat_ws(
            '|',
            '(?i)(layer|rms|batch|group|instance)_?norm|(^|[^a-z])(bn_(fw|bw)|ln_(fwd|bwd))',
            'GammaBeta|RowwiseMoments|cuComputeGrad|cuComputePartGrad'
        )) THEN 'normalization'
        WHEN regexp_matches(name, '(?i)soft_?max') THEN 'softmax'
        WHEN regexp_matches(name, '(?i)embedding_\w*codegen|embedding_?bag') THEN 'indexing'
        WHEN regexp_matches(name, '(?i)adam|adagrad|(^|[^a-z])sgd|^optimizer') THEN 'optimizer'
        WHEN regexp_matches(name, '(?i)sampl(e_|ing|er)|top_?[kp]|multinomial|gumbel|penalt')
            AND NOT regexp_matches(name, '(?i)(up|grid_)sample') THEN 'sampling'
        WHEN regexp_matches(name, concat_ws(
            '|',
            '(?i)rotary|rope|act_and_mul|silu|gelu|relu|swiglu|quant|dropout|elementwise|pointwise',
            'fill|cast|clamp|^loop_\w*fusion'
        )) THEN 'elementwise'
        WHEN regexp_matches(name, '(?i)index|indices|gather|scatter|embedding|sort|permute|bucketize')
            THEN 'indexing'
        WHEN regexp_matches(name, '(?i)reduc|scan|pool|nll_loss|cross_entropy|argmax|cumsum')
            THEN 'reduction'
        WHEN regexp_matches(name, '(?i)copy|memcpy|memset|transpose|concat') THEN 'copy'
        -- XLA's fusions of one operation.
        WHEN starts_with(name, 'wrapped_') THEN 'elementwise'
        ELSE 'other'
    END;

CREATE MACRO _family_of_operator(name) AS
    CASE
        WHEN regexp_matches(name, '(?i)(^|[^a-z])moe|experts|grouped_(mm|gemm)') THEN 'moe'
        WHEN regexp_matches(name, '(?i)attention|attn|sdpa|^__cudnn\$fmha') THEN 'attention'
        WHEN regexp_matches(name, '(?i)convolution|conv[123]d|^__cudnn\$conv') THEN 'convolution'
        WHEN regexp_matches(name, '(?i)(layer|rms|batch|group|instance)_?norm|^(__cudnn\$|te_)norm') THEN 'normalization'
        WHEN regexp_matches(name, '^Optimizer\.step|_fused_(adam|sgd|adagrad)') THEN 'optimizer'
        WHEN regexp_matches(name, '(?i)::_?(\w*mm_?|linear|matmul|mv|\w*gemm\w*)$|^__cublas\$(gemm|lt)|^te_gemm') THEN 'gemm'
        WHEN contains(name, 'softmax') THEN 'softmax'
        WHEN regexp_matches(name, 'index|gather|scatter|embedding|sort') THEN 'indexing'
        WHEN regexp_matches(name, 'multinomial|topk') THEN 'sampling'
        WHEN regexp_matches(name, '^aten::(sum|mean|max|min|norm|cumsum)$|pool') THEN 'reduction'
    END;

-- Whether an operator of one family cannot have launched a kernel of the other.
CREATE MACRO _are_at_odds(op_family, family) AS
    coalesce(op_family <> family AND (
        (op_family = 'gemm' AND family IN ('attention', 'normalization', 'softmax', 'sampling', 'indexing'))
        OR (family IN ('gemm', 'attention') AND op_family IN ('normalization', 'softmax', 'indexing', 'reduction'))
    ), false);

-- An operator of these families lends it to the general kernels that it is made of.
CREATE MACRO _is_composite(family) AS
    family IN ('moe', 'attention', 'convolution', 'normalization', 'optimizer');

CREATE MACRO _is_general(family) AS
    family IN ('gemm', 'softmax', 'elementwise', 'reduction', 'other');

-- What a compiler has fused already.
CREATE MACRO _is_generated(name) AS regexp_matches(name, '^triton_|fusion');

-- CUTLASS names the elements that it loads at once. Tensor cores want 16 bytes, except in FP64.
CREATE MACRO _is_misaligned(name) AS
    regexp_matches(name, 'tensorop.*_align[12]\b|tensorop.*f16.*_align4\b') AND NOT regexp_matches(name, 'tensorop_g?[dz]\d');

CREATE MACRO _is_inductor_fusion(name) AS regexp_matches(name, '^triton_(poi|per|red)_fused');

CREATE MACRO _changes_layout(name) AS regexp_matches(name, 'nchwToNhwc|nhwcToNchw');

CREATE MACRO _is_sorted_scatter(name) AS contains(name, 'indexing_backward_kernel');
