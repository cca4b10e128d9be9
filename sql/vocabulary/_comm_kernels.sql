-- summary: The kernels by which libraries communicate without NCCL. They name no group or size.
CREATE MACRO _library_kernels() AS concat_ws(
    '|',
    -- The all-reduces of vLLM, SGLang, AITER, FlashInfer, TensorRT-LLM, QuickReduce, MSCCL++ and
    -- symmetric memory. A reduction within one block or warp has some such names too.
    '(?i)cross_device_reduce|quickreduce',
    '(multimem|(one|two)_?shot|custom|mnnvl|lamport|trtllm|mscclpp|nvls)\w*?all_?(reduce|gather)',
    'all_?reduce\w*?((one|two)_?shot|fusion|lamport|push_kernel|pull_kernel)|mscclpp::',
    '(two_?shot|multimem)_reduce_scatter|symmetric_memory::\w*(barrier|signal)_kernel',
    'all_reduce_\w*?([12]shot|ring)_|all_gather_(inbox|push)_kernel|\b_?all_gather_kernel|reduce_scatter_(pull|res)_\w*kernel',
    '\bnvlink_(push|pull)_kernel|multimem_\w*?one_?shot|\b_peer_barrier',
    -- Expert-parallel dispatch and combine: DeepEP, MoRI and TensorRT-LLM. Their layouts are local.
    'dpsk::ep::|deep_ep::(\w+::)?(intranode|internode)|deep_ep::\w+::\w*(dispatch|combine)_impl',
    '\bEp(Dispatch|Combine)\w*?(Int(ra|er)Node|LowLatency)',
    'moeA2A(Lamport)?(Dispatch|Combine)Kernel|moeAllToAllKernel',
    -- XLA's own, within a host.
    'gpu::\w*(AllReduce|RaggedAllToAll|MultiGpuBarrier)\w*Kernel',
    -- Transformer Engine, NVSHMEM, and oneCCL behind XCCL.
    '\bk?userbuffers_|nvshmem|_on_stream_kernel|\boneccl_'
);

CREATE MACRO _is_library_kernel(name) AS regexp_matches(name, _library_kernels());

-- What such a kernel does, where its name does not spell it.
CREATE MACRO _library_operation(name) AS
    CASE
        WHEN NOT _is_library_kernel(name) THEN NULL
        WHEN regexp_matches(name, 'cross_device_reduce|quickreduce') THEN 'all_reduce'
        WHEN regexp_matches(name, '(?i)dispatch|combine') THEN 'all_to_all'
        WHEN regexp_matches(name, 'userbuffers_\w*_rs(_|\b)') THEN 'reduce_scatter'
        WHEN regexp_matches(name, 'userbuffers_\w*_ag(_|\b)') THEN 'all_gather'
    END;
