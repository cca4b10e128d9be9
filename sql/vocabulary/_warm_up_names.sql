-- summary: Spans that compile, tune or load code, which a job does once.
CREATE MACRO _is_preparation(category, name) AS
    CASE
        -- CUPTI's other overheads are its own buffers, and a full launch queue.
        WHEN category = 'overhead' THEN regexp_matches(name, 'Loading|Compiler')
        ELSE regexp_matches(name, concat_ws(
            '|',
            '\(dynamo_timed\)$|^_compile\.compile_inner|^CachingAutotuner\.\w*(bench|compile)',
            '_dynamo/convert_frame\.py\(\d+\): _compile$',
            '(triton/compiler/compiler|tilelang/jit/\w+)\.py\(\d+\): compile$',
            'triton/runtime/autotuner\.py\(\d+\): _bench$',
            'triton_heuristics\.py\(\d+\): (autotune_to_one_config|precompile)$',
            '(flashinfer|aiter)/jit/core\.py\(\d+\): build'
        ))
    END;
