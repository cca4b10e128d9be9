-- summary: The precision of arithmetic, from a data type and from a kernel's name.
CREATE MACRO _precision(dtype, names_tf32) AS
    CASE
        WHEN dtype = 'double' THEN 'fp64'
        WHEN dtype = 'float' THEN if(names_tf32, 'tf32', 'fp32')
        WHEN dtype = 'c10::Half' THEN 'fp16'
        WHEN dtype = 'c10::BFloat16' THEN 'bf16'
        WHEN starts_with(dtype, 'c10::Float8') THEN 'fp8'
        WHEN starts_with(dtype, 'c10::Float4') THEN 'fp4'
        WHEN dtype = 'signed char' THEN 'int8'
    END;

-- PyTorch's codes for half, float, double and bfloat16, as an argument gives them.
CREATE MACRO _coded_bytes(code) AS CASE WHEN code IN ('5', '15') THEN 2 WHEN code = '6' THEN 4 WHEN code = '7' THEN 8 END;

CREATE MACRO _names_tf32(name) AS regexp_matches(name, '(?i)[tx]f32|tensorop|s1688|^Cijk_\w*_S_MX_');

CREATE MACRO _is_sparse_kernel(name) AS regexp_matches(name, '(?i)(cu|roc|hip)sparse|(csr|coo|bsr)_?mm|spmm');

CREATE MACRO _names_fp32(name) AS
    regexp_matches(name, '_sgemm|f32f32_f32f32|^Cijk_\w{4}_\w{4}_S_?B_')
    AND NOT (_names_tf32(name) OR regexp_matches(name, 'f(p)?16|half'));

CREATE MACRO _names_fp64(name) AS regexp_matches(name, '_dgemm|f64f64_f64f64|_d(884|1684)gemm|^Cijk_\w{4}_\w{4}_D_?B_');
