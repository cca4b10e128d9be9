-- summary: Arithmetic on recorded shapes, which are lists of doubles so that nothing overflows.
CREATE MACRO _volume(shape) AS if(len(shape) = 0, 1, list_product(shape));

-- A stride, padding or dilation along one axis. A single value stands for every axis.
CREATE MACRO _along(setting, axis) AS
    coalesce(try_cast(setting AS DOUBLE[])[axis], try_cast(setting AS DOUBLE[])[1]);
