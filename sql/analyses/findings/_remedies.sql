-- summary: What to try on each family of kernels, and on kernels and host code with a known remedy.
CREATE MACRO _family_advice(family) AS
    CASE family
        WHEN 'gemm' THEN 'Try a lower precision (bf16, then FP8), tuned products, or a larger batch.'
        WHEN 'attention' THEN 'Try a newer attention backend, a shorter context or an FP8 cache.'
        WHEN 'moe' THEN 'Tune the expert kernels for these shapes, quantise the experts, or batch more tokens.'
        WHEN 'convolution' THEN 'Try mixed precision, channels_last and cudnn.benchmark = True, if shapes are fixed.'
        WHEN 'optimizer' THEN 'Try fused=True, or shard the optimizer.'
        WHEN 'copy' THEN 'Copy less, or early enough on another stream that computation hides it.'
        WHEN 'indexing' THEN 'Look up fewer or narrower rows, or batch the lookups.'
        WHEN 'sampling' THEN 'Try a fused sampler, or fewer candidates.'
        WHEN 'other' THEN 'Profile that kernel with Nsight Compute or rocprofv3.'
        ELSE 'These are bound by memory: fuse them with torch.compile, or lower the precision.'
    END;

CREATE MACRO _kernel_remedy(name, family) AS
    CASE
        WHEN _changes_layout(name) THEN 'converts between NCHW and NHWC: keep the model and its inputs channels_last.'
        WHEN _is_sorted_scatter(name) THEN 'adds up repeated indices one by one, as the gradient of x[indices] and deterministic '
            || 'algorithms do. Try index_select or an embedding, without use_deterministic_algorithms.'
        WHEN _is_inductor_fusion(name) THEN 'is in kernels that Inductor has fused already. They are bound by memory: '
            || 'lower the precision, or try mode="max-autotune".'
        WHEN family NOT IN ('gemm', 'moe') THEN NULL
        WHEN _names_fp64(name) THEN 'is in float64 products: unless that is meant, cast the model and its inputs down.'
        WHEN _names_fp32(name) THEN 'is in fp32 products. 16 bits (autocast) or TF32 (set_float32_matmul_precision) may be several times as fast.'
    END;

CREATE MACRO _graph_launch_advice() AS
    'Launching the graphs is itself slow. Profiling slows that, so time the job without it first; then use fewer graphs, with fewer nodes.';

CREATE MACRO _host_remedy(name, launch_frac, has_loop) AS
    CASE
        WHEN _pins_memory(name) THEN 'Pinned memory is allocated anew: reuse it or keep its sizes the same, and pin it on another thread.'
        WHEN _is_graph_launch(name) THEN _graph_launch_advice()
        WHEN _checks_guards(name)
            THEN 'Dynamo spends it checking guards. Pass fewer Python objects, keep fewer compiled versions, or after warm-up '
            || 'try set_stance(skip_guard_eval_unsafe=True).'
        -- With a closure, the label holds the whole model too.
        WHEN _is_optimizer_label(name) AND launch_frac >= 0.1 AND has_loop
            THEN 'The optimizer launches many kernels. Try fused=True, which also spares a GradScaler its wait, or foreach=True.'
    END;

-- For host code that launches nothing.
CREATE MACRO _idle_code_remedy(name) AS
    if(
        _is_optimizer_label(name),
        'The optimizer seems to run on the host. Give it a fused implementation and more cores, or offload less.',
        'Move it to DataLoader workers, another thread or the GPU, so that it runs beside the step before. '
        || 'If it needs this step''s results, make it quicker.'
    );
