-- summary: Spans that compile, tune or load code, which a job does once.
-- Where torch.compile compiles one frame.
CREATE MACRO _is_frame_compilation(name) AS
    regexp_matches(name, '^_compile\.compile_inner|_dynamo/convert_frame\.py\(\d+\): _compile$');

CREATE MACRO _is_compiler_phase(name) AS ends_with(name, '(dynamo_timed)');

CREATE MACRO _is_torch_compile(name) AS _is_compiler_phase(name) OR _is_frame_compilation(name);

-- The call that begins a capture, or the label of torch.compile around one.
CREATE MACRO _is_graph_recording(name) AS _begins_capture(name) OR starts_with(name, 'CUDAGraphNode.record');

-- It states `compile_id=F/N`: torch.compile's number for a function, and how often it was compiled before.
CREATE MACRO _is_compile_record(name) AS starts_with(name, 'entire_frame_compile_data');

-- The F or the N of that record, or of a compiled region.
CREATE MACRO _compiled_function(name) AS try_cast(regexp_extract(name, '[= ](\d+)/\d+', 1) AS INTEGER);

CREATE MACRO _compiled_version(name) AS try_cast(regexp_extract(name, '[= ]\d+/(\d+)', 1) AS INTEGER);

CREATE MACRO _is_kernel_tuning(name) AS
    regexp_matches(name, concat_ws(
        '|',
        '^CachingAutotuner\.\w*(bench|compile)',
        '(triton/compiler/compiler|tilelang/jit/\w+)\.py\(\d+\): compile$',
        'triton/runtime/autotuner\.py\(\d+\): _bench$',
        'triton_heuristics\.py\(\d+\): (autotune_to_one_config|precompile)$',
        '(flashinfer|aiter)/jit/core\.py\(\d+\): build'
    ));

CREATE MACRO _is_preparation(category, name) AS
    CASE
        -- CUPTI's other overheads are its own buffers, and a full launch queue.
        WHEN category = 'overhead' THEN regexp_matches(name, 'Loading|Compiler')
        ELSE _is_torch_compile(name) OR _is_kernel_tuning(name)
    END;
