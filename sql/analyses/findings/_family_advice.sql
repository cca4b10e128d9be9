-- summary: What to try on each family of kernels.
CREATE MACRO _family_advice(family) AS
    CASE family
        WHEN 'gemm' THEN 'Try a lower precision (bf16, then FP8), tuned products, or a larger batch.'
        WHEN 'attention' THEN 'Try a newer attention backend, a shorter context or an FP8 cache.'
        WHEN 'moe' THEN 'Tune the expert kernels for these shapes, quantise the experts, or batch more tokens.'
        WHEN 'convolution' THEN 'Try mixed precision, channels_last and cudnn.benchmark = True.'
        WHEN 'optimizer' THEN 'Try fused=True, or shard the optimizer.'
        WHEN 'copy' THEN 'Copy less, or early enough on another stream that computation hides it.'
        WHEN 'indexing' THEN 'Look up fewer or narrower rows, or batch the lookups.'
        WHEN 'sampling' THEN 'Try a fused sampler, or fewer candidates.'
        WHEN 'other' THEN 'Profile that kernel with Nsight Compute or rocprofv3.'
        ELSE 'These are bound by memory: fuse them with torch.compile, or lower the precision.'
    END;
