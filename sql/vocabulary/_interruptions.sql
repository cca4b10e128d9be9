-- summary: What interrupts the host under any label or operator, and so is named for itself.
CREATE MACRO _interruption(name, op_name, annotation) AS
    CASE
        WHEN _is_garbage_collection(name) OR _is_garbage_collection(annotation) THEN 'garbage collection'
        WHEN _is_torch_compile(name) OR _is_torch_compile(op_name) OR _is_torch_compile(annotation) THEN 'torch.compile'
        WHEN _is_kernel_tuning(name) OR _is_kernel_tuning(op_name) OR _is_kernel_tuning(annotation) THEN 'compiling or tuning kernels'
        WHEN _is_runtime_call(name) AND _is_allocator_call(name) AND NOT contains(name, 'Host') THEN 'the GPU''s memory allocator'
    END;

CREATE MACRO _interruption_advice(interruption) AS
    CASE interruption
        WHEN 'torch.compile' THEN 'Unless that is warm-up, new inputs set it off. ' || _recompiling_advice()
        WHEN 'compiling or tuning kernels' THEN 'New shapes set that off. Run them once at start-up, or pad to fewer of them.'
        WHEN 'the GPU''s memory allocator'
            THEN 'Its cache grows, or is emptied by empty_cache() or for lack of room (num_alloc_retries in '
            || 'torch.cuda.memory_stats()). Use less memory, or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.'
    END;
