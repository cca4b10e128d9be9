-- summary: The rules advise for training. These are a server's remedies for the same causes.
CREATE MACRO _in_serving_terms(advice) AS
    _rephrased(advice, [
        [
            'Overlap it with computation (asynchronous calls, smaller buckets, prefetching)',
            'Use the engine''s custom all-reduce if it is off, keep tensor parallelism within a node'
        ],
        ['Make fewer and larger ones (bucket_cap_mb, larger FSDP units), or use smaller groups', 'Use the engine''s custom all-reduce if it is off, or less tensor parallelism'],
        ['send less (lower precision, gradient accumulation under no_sync)', 'run more replicas with less tensor parallelism'],
        [
            'Avoid .item(), .cpu(), nonzero and printing tensors inside the step, or fetch many values at once',
            'A server must read the sampled tokens, so schedule the next step meanwhile (vLLM''s --async-scheduling, SGLang''s overlap scheduler), and avoid other reads'
        ],
        [
            'Remove this synchronisation, or prepare the next work before it',
            'If it waits for the sampled tokens, schedule the next step meanwhile (vLLM''s --async-scheduling, SGLang''s overlap scheduler)'
        ],
        ['checkpoints, evaluation, recompilation or an unusual batch', 'preemption, a size with no captured graph, long contexts, or a server without requests'],
        [
            'It attends to more tokens: balance packed sequences by squared length, or causal chunks in a zigzag',
            'With data-parallel attention, balance the contexts. Tensor-parallel ranks get the same ones, so there check its memory''s speed'
        ],
        [
            'record_function or with_stack=True; garbage collection, logging and checkpoints',
            'py-spy or record_function; sampling, scheduling and garbage collection'
        ],
        ['Unless they reduce the gradients that the others accumulate, look', 'Look'],
        ['DataLoader workers, another thread or the GPU', 'another thread or process']
    ]);
