-- summary: One spelling for each communication operation, and the width of each data type.
CREATE MACRO _operation(name) AS
    CASE
        WHEN regexp_matches(name, '(?i)barrier') THEN 'barrier'
        WHEN regexp_matches(name, '(?i)reduce[-_]?scatter') THEN 'reduce_scatter'
        WHEN regexp_matches(name, '(?i)all[-_]?reduce') THEN 'all_reduce'
        WHEN regexp_matches(name, '(?i)all[-_]?gather') THEN 'all_gather'
        WHEN regexp_matches(name, '(?i)all[-_]?to[-_]?all') THEN 'all_to_all'
        WHEN regexp_matches(name, '(?i)broadcast') THEN 'broadcast'
        WHEN regexp_matches(name, '(?i)send_?recv|collective-permute') THEN 'send_recv'
        ELSE nullif(lower(regexp_extract(name, '(?i)(?:^|[^a-z])(send|recv|reduce|gather|scatter)', 1)), '')
    END;

CREATE MACRO _element_bytes(dtype) AS
    CASE
        WHEN regexp_matches(dtype, '(?i)complex.?double|complex128|complex<double') THEN 16
        WHEN regexp_matches(dtype, '(?i)complex.?half|complex32') THEN 4
        WHEN regexp_matches(dtype, '(?i)complex|double|long|64') THEN 8
        WHEN regexp_matches(dtype, '(?i)half|short|16') THEN 2
        WHEN regexp_matches(dtype, '(?i)byte|char|bool|8|float4') THEN 1
        WHEN regexp_matches(dtype, '(?i)^(unsigned |u)?(float|int)(32)?$|^fp32$') THEN 4
    END;

CREATE MACRO _elements(shapes) AS
    try_cast(list_sum(list_transform(shapes, lambda s: coalesce(list_product(s), 1))) AS BIGINT);

-- What turns algorithm bandwidth into bus bandwidth, which compares across group sizes.
CREATE MACRO _bus_factor(op, group_size) AS
    CASE
        WHEN op = 'all_reduce' THEN 2 * (group_size - 1) / nullif(group_size, 0)
        WHEN op IN ('all_gather', 'reduce_scatter', 'all_to_all', 'gather', 'scatter')
            THEN (group_size - 1) / nullif(group_size, 0)
        WHEN op IN ('broadcast', 'reduce', 'send', 'recv', 'send_recv') THEN 1
    END;

-- Operations that no member can finish before the last has arrived.
CREATE MACRO _is_rendezvous(op) AS
    op NOT IN ('broadcast', 'reduce', 'gather', 'scatter', 'send', 'recv');

-- Whether a backend's calls run on the GPU.
CREATE MACRO _is_device_backend(backend) AS regexp_matches(backend, '[nrxh]ccl');

-- These backends have no flight recorder of their own.
CREATE MACRO _is_hooked_call(name) AS regexp_matches(name, '^[nx]ccl(2|-lazy):');

-- The hook of PyTorch 2.14, which retires each call as soon as it is issued.
CREATE MACRO _is_early_hook_call(name) AS starts_with(name, 'c10d:');

-- No job has more ranks, and arithmetic on a garbled size would overflow.
CREATE MACRO _group_size(stated) AS
    CASE WHEN try_cast(stated AS INTEGER) BETWEEN 0 AND 4194304 THEN try_cast(stated AS INTEGER) END;
