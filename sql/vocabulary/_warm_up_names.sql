-- summary: Spans that compile, tune or load code, which a job does once.
-- Where torch.compile compiles one frame.
CREATE MACRO _is_frame_compilation(name) AS
    regexp_matches(name, '^_compile\.compile_inner|_dynamo/convert_frame\.py\(\d+\): _compile$');

CREATE MACRO _is_preparation(category, name) AS
    CASE
        -- CUPTI's other overheads are its own buffers, and a full launch queue.
        WHEN category = 'overhead' THEN regexp_matches(name, 'Loading|Compiler')
        ELSE _is_frame_compilation(name) OR regexp_matches(name, concat_ws(
            '|',
            '\(dynamo_timed\)$|^CachingAutotuner\.\w*(bench|compile)',
            '(triton/compiler/compiler|tilelang/jit/\w+)\.py\(\d+\): compile$',
            'triton/runtime/autotuner\.py\(\d+\): _bench$',
            'triton_heuristics\.py\(\d+\): (autotune_to_one_config|precompile)$',
            '(flashinfer|aiter)/jit/core\.py\(\d+\): build'
        ))
    END;
