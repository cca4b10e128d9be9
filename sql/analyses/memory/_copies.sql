-- summary: Copies and memsets, with one spelling of direction and size for every vendor.
-- scope: rank
-- grain: run, trace_id, event_id
WITH work AS (SELECT * FROM _gpu_work WHERE kind = 'memory' AND _in_steps(step)),

described AS (
    SELECT
        w.run, w.rank, w.trace_id, w.event_id, w.device, w.category, w.name,
        w.start_ns, w.end_ns, w.duration_ns,
        try_cast(coalesce(e.args ->> 'bytes', e.args ->> 'size') AS BIGINT) AS stated_bytes,
        regexp_extract(
            concat(w.name, ' ', e.args ->> 'direction'),
            '(H|D)(?:OST|EVICE)_TO_(H|D)', ['source', 'target']
        ) AS spelled_out
    FROM work AS w
    INNER JOIN (SELECT * FROM events WHERE _is_gpu_work(category)) AS e USING (trace_id, event_id)
)

SELECT
    run, rank, trace_id, event_id, device, start_ns, end_ns, duration_ns,
    CASE
        WHEN category = 'gpu_memset' THEN 'memset'
        WHEN spelled_out['source'] <> '' THEN spelled_out['source'] || 'to' || spelled_out['target']
        ELSE coalesce(nullif(regexp_extract(name, '\b[HDAP]to[HDAP]\b'), ''), 'unknown')
    END AS direction,
    CASE WHEN contains(name, 'Pageable') THEN true WHEN contains(name, 'Pinned') THEN false END
        AS is_pageable,
    if(stated_bytes >= 0, stated_bytes, NULL) AS size_bytes
FROM described;
