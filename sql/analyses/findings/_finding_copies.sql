-- summary: Copies to or from the host, or between GPUs, that no computation hides.
-- scope: run
-- requires: rows of _path_costs WHERE cause IN ('pageable_copies', 'exposed_copies')
-- grain: run, code, title
WITH copies AS (
    SELECT *, _copy_direction(name) AS direction FROM _path_costs WHERE cause IN ('pageable_copies', 'exposed_copies')
),

totals AS (
    SELECT
        run, cause, sum(cost_ns) AS exposed_ns, _sorted_set(list(rank)) AS ranks,
        3 * exposed_ns < 2 * sum(time_ns) AS is_overlapped,
        bool_or(_is_pageable(name) IS NULL) AS may_be_pageable,
        CASE
            WHEN 2 * sum(cost_ns) FILTER (direction = 'PtoP') > exposed_ns THEN 'between GPUs'
            WHEN 4 * sum(cost_ns) FILTER (direction = 'HtoD') > 3 * exposed_ns THEN 'from the host'
            WHEN 4 * sum(cost_ns) FILTER (direction = 'DtoH') > 3 * exposed_ns THEN 'to the host'
            ELSE 'to and from the host'
        END AS route
    FROM copies
    GROUP BY run, cause
)

SELECT
    run,
    cause AS code,
    CASE
        WHEN cause = 'pageable_copies' THEN 'Copies to or from pageable memory hold up the step'
        WHEN is_overlapped THEN 'Copies ' || route || ' outlast the kernels that they overlap'
        ELSE 'Copies ' || route || ' are not hidden behind computation'
    END AS title,
    exposed_ns AS cost_ns,
    ranks,
    CASE
        WHEN cause = 'pageable_copies'
            THEN 'Use pinned memory (pin_memory=True) and non_blocking=True, so that copies run faster and beside computation.'
        WHEN is_overlapped THEN 'They already run beside other work, so copy less, or check the link''s speed with `tracelake show copy_bandwidth`.'
        WHEN route = 'between GPUs'
            THEN 'Issue them earlier, on a stream of their own, or split the model or the batch so that less moves.'
        ELSE 'On the computing stream even a non-blocking copy holds up the kernels behind it. Prefetch on a '
            || 'stream of its own, or copy less: a narrower type, or less offloading.'
            || if(may_be_pageable, ' The trace does not say whether the memory is pinned; check that first.', '')
    END AS advice,
    _evidence('copy_bandwidth', run, '') AS evidence_sql
FROM totals;
