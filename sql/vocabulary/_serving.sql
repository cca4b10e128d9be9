-- summary: What serving engines write into the names of their steps, graph captures and files.

-- vLLM: `execute_context_2(6144)_generation_3(3)` counts requests, and in brackets their tokens.
-- Other versions have `(sq6144sk...)`, no brackets, or `execute_new_2_cached_3`.
CREATE MACRO _vllm_counts(name) AS
    list_transform(
        [
            '(?:context|new)_(\d+)', '(?:generation|cached)_(\d+)',
            'context_\d+\((?:sq)?(\d+)', 'generation_\d+\((?:sq)?(\d+)'
        ],
        lambda pattern: try_cast(regexp_extract(name, pattern, 1) AS INTEGER)::BIGINT
    );

-- SGLang and TensorRT-LLM: `step[EXTEND bs=2 toks=4096]`, at times with `c_sq=` and `g_sq=`.
CREATE MACRO _sglang_count(name, field) AS
    try_cast(regexp_extract(name, ' ' || field || '=(\d+)', 1) AS INTEGER)::BIGINT;

CREATE MACRO _is_sglang_step(name) AS starts_with(name, 'step[') AND ends_with(name, ']');

CREATE MACRO _is_serving_step(name) AS
    name GLOB 'execute_*generation*' OR name GLOB 'execute_new_*_cached_*' OR _is_sglang_step(name);

-- A draft model's pass is part of the step that verifies it.
CREATE MACRO _is_draft_pass(name) AS starts_with(name, 'step[DRAFT');

-- Idle steps have no phase.
CREATE MACRO _stated_phase(name) AS
    CASE
        WHEN regexp_matches(name, '^step\[(EXTEND|SPLIT_PREFILL)\b') THEN 'prefill'
        WHEN regexp_matches(name, '^step\[(DECODE|(TARGET_)?VERIFY)\b') THEN 'decode'
        WHEN regexp_matches(name, '^step\[MIXED\b') THEN 'mixed'
        WHEN _is_sglang_step(name) THEN NULL
        WHEN _vllm_counts(name)[1] > 0 THEN if(_vllm_counts(name)[2] > 0, 'mixed', 'prefill')
        WHEN _vllm_counts(name)[2] > 0 THEN 'decode'
    END;

CREATE MACRO _stated_requests(name) AS
    if(_is_sglang_step(name), _sglang_count(name, 'bs'), list_sum(_vllm_counts(name)[:2])::BIGINT);

CREATE MACRO _stated_tokens(name) AS
    CASE
        WHEN _is_sglang_step(name) THEN coalesce(
            _sglang_count(name, 'toks'),
            list_sum([_sglang_count(name, 'c_sq'), _sglang_count(name, 'g_sq')]),
            if(starts_with(name, 'step[DECODE'), _sglang_count(name, 'bs'), NULL)
        )
        ELSE coalesce(
            list_sum(_vllm_counts(name)[3:]),
            if(contains(name, 'context_0_'), _vllm_counts(name)[2], NULL)
        )
    END::BIGINT;

-- The tokens that a step's requests attend to, as in `generation_32(sq32sk55086...)` or `g_sk=55086`.
CREATE MACRO _stated_context(name) AS
    list_sum(try_cast(regexp_extract_all(name, '(?:\(sq\d+sk| [cg]_sk=)(\d+)', 1) AS INTEGER[]))::BIGINT;

-- The batch that a graph is captured for: `capture_32_FULL` around it, or a file `..._bs_32_rank0.json`.
CREATE MACRO _labelled_graph_size(name) AS try_cast(regexp_extract(name, '^capture_(\d+)(_|$)', 1) AS INTEGER);

CREATE MACRO _filed_graph_size(path) AS try_cast(regexp_extract(parse_filename(path), '(?:^|_)bs_?(\d+)', 1) AS INTEGER);

-- `1780.5-TP-0-DP-1.trace.json`, `dp1_pp0_tp0_rank0...`, or a folder `replica_1/`.
CREATE MACRO _named_replica(path) AS
    try_cast(regexp_extract(path, '(?i)^(?:.*[^a-z])?(?:dp|replica)[-_]?(\d+)(?:[^a-z\d]|$)', 1) AS INTEGER);
