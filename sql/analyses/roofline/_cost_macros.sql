-- summary: Arithmetic on recorded shapes, which are lists of doubles so that nothing overflows.
CREATE MACRO _volume(shape) AS if(len(shape) = 0, 1, list_product(shape));

-- A stride, padding or dilation along one axis. A single value stands for every axis.
CREATE MACRO _along(setting, axis) AS
    coalesce(try_cast(setting AS DOUBLE[])[axis], try_cast(setting AS DOUBLE[])[1]);

CREATE MACRO _precision(dtype, names_tf32) AS
    CASE
        WHEN dtype = 'double' THEN 'fp64'
        WHEN dtype = 'float' THEN if(names_tf32, 'tf32', 'fp32')
        WHEN dtype = 'c10::Half' THEN 'fp16'
        WHEN dtype = 'c10::BFloat16' THEN 'bf16'
        WHEN starts_with(dtype, 'c10::Float8') THEN 'fp8'
        WHEN dtype = 'signed char' THEN 'int8'
    END;
