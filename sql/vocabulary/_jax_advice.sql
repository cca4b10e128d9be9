-- summary: The rules advise in PyTorch's terms. These are JAX's for the same remedies.
CREATE MACRO _jax_phrases() AS [
    ['with with_stack=True or labels from record_function', 'with python_tracer_level = 1 or labels from TraceAnnotation'],
    ['Profile with ProfilerActivity.CPU, and', 'Profile'],
    ['with_stack=True or record_function', 'python_tracer_level = 1 or TraceAnnotation'],
    ['record_function or with_stack=True', 'TraceAnnotation or python_tracer_level = 1'],
    ['Call profiler.step() after each step, and give the profiler a schedule', 'Put jax.profiler.StepTraceAnnotation around each step'],
    ['for DataLoader workers', 'for the input pipeline'],
    ['DataLoader workers, another', 'the input pipeline, another'],
    ['operators, torch.compile or CUDA graphs remove it', 'programs, one jax.jit around them removes it'],
    ['off the path with torch.compile or CUDA graphs', 'off the path with one jax.jit around the whole step'],
    ['Profiling with stacks or shapes', 'The Python tracer'],
    [
        'more DataLoader workers (num_workers), a larger prefetch_factor, persistent_workers=True,',
        'more workers and prefetching in Grain or tf.data, an early jax.device_put,'
    ],
    [
        'Fuse them with torch.compile, or use fused norms, rotary embeddings, activations and optimizers.',
        'XLA fuses only within one program: put one jax.jit around them.'
    ],
    ['fuse them with torch.compile', 'keep them in one jax.jit'],
    [
        'scaled_dot_product_attention or FlashAttention (attn_implementation="sdpa" in Transformers)',
        'jax.nn.dot_product_attention with implementation="cudnn", or a Pallas kernel'
    ],
    [
        'fuse with torch.compile, use fused or foreach optimizers, or replay a CUDA graph',
        'jit the whole step, loop with lax.scan, or use command buffers (--xla_gpu_enable_command_buffer)'
    ],
    [
        'Use pinned memory (pin_memory=True) and non_blocking=True, so that copies run faster and',
        'Call jax.device_put a step ahead, and copy_to_host_async for results, so that copies run'
    ],
    [
        'Avoid .item(), .cpu(), nonzero and printing tensors',
        'Avoid block_until_ready, float(), np.asarray and printing arrays'
    ],
    ['; copy from pinned memory with non_blocking=True', ' with jax.device_get'],
    [', or record with torch.profiler.schedule(wait=1, warmup=3, active=3)', ', and then call jax.profiler.start_trace'],
    ['mixed precision, channels_last and cudnn.benchmark = True', 'bfloat16 and an NHWC layout'],
    ['bucket_cap_mb, larger FSDP units', '--xla_gpu_all_reduce_combine_threshold_bytes and its like'],
    ['16 bits (autocast) or TF32 (set_float32_matmul_precision)', 'bfloat16 or TF32 (jax_default_matmul_precision)'],
    ['gradient accumulation under no_sync', 'gradient accumulation'],
    ['Copy from pinned memory (pin_memory=True), with non_blocking=True', 'Call jax.device_put a step ahead'],
    ['fused=True, or shard the optimizer', 'donate_argnums, or shard the optimizer''s state'],
    [
        'asynchronous calls, smaller buckets, prefetching',
        '--xla_gpu_enable_latency_hiding_scheduler=true, or another sharding'
    ]
];

CREATE MACRO _in_jax_terms(advice) AS _rephrased(advice, _jax_phrases());
