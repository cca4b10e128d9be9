-- summary: The published peak speeds that `roofline` knows, each with its source.
-- scope: runs
-- grain: device_pattern, precision
-- caveat: Figures are theoretical, for dense matrices, and from third-party pages. For other
--   devices, give `roofline` the parameters `peak_tflops` and `peak_gb_per_s`.
-- column: device_pattern VARCHAR Regular expression for the whole of a name in `devices`.
-- column: precision VARCHAR `fp64`, `fp32`, `tf32`, `fp16`, `bf16`, `fp8` or `int8`.
-- column: peak_tflops DOUBLE 10^12 operations a second.
-- column: peak_gb_per_s DOUBLE Memory bandwidth, in 10^9 bytes a second.
-- column: source VARCHAR The page that gives both figures.
-- check: peak_tflops > 0 AND peak_gb_per_s > 0 AND starts_with(source, 'https://')
WITH pages (family, source) AS (
    VALUES
    ('A100', 'https://glennklockwood.com/garden/processors/A100'),
    ('H100', 'https://glennklockwood.com/garden/processors/h100'),
    ('H200', 'https://github.com/alpharomercoma/MI300X-vs-H200/blob/6077fdc7bfc215171c33435b7cd76ca4c5f2b236/METHODOLOGY.md'),
    ('MI300X', 'https://github.com/alpharomercoma/MI300X-vs-H200/blob/6077fdc7bfc215171c33435b7cd76ca4c5f2b236/METHODOLOGY.md')
),

models (family, device_pattern, peak_gb_per_s) AS (
    VALUES
    ('A100', '(NVIDIA )?A100-SXM4-40GB', 1555),
    -- The page prints "2.039 GB/s" where it means TB/s.
    ('A100', '(NVIDIA )?A100-SXM4-80GB', 2039),
    ('H100', 'NVIDIA H100 80GB HBM3', 3350),
    ('H200', 'NVIDIA H200', 4800),
    ('MI300X', 'AMD Instinct MI300X( VF)?', 5300)
),

speeds (family, precisions, peak_tflops) AS (
    VALUES
    ('A100', ['fp64', 'fp32'], 19.5),
    ('A100', ['tf32'], 156),
    ('A100', ['fp16', 'bf16'], 312),
    ('A100', ['int8'], 624),
    ('H100', ['fp64', 'fp32'], 66.9),
    ('H100', ['tf32'], 494.7),
    ('H100', ['fp16', 'bf16'], 989.4),
    ('H100', ['fp8', 'int8'], 1978.9),
    ('H200', ['bf16'], 989.4),
    ('H200', ['fp8'], 1978.9),
    ('MI300X', ['bf16'], 1307.4),
    ('MI300X', ['fp8'], 2614.9)
)

SELECT
    device_pattern,
    unnest(precisions) AS precision,
    peak_tflops::DOUBLE AS peak_tflops,
    peak_gb_per_s::DOUBLE AS peak_gb_per_s,
    source
FROM models
INNER JOIN speeds USING (family)
INNER JOIN pages USING (family)
ORDER BY ALL;
