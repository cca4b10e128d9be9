-- summary: The sites in a program that its host spans come from, and what kind of work each is. Spans are many, and sites few.
-- scope: rank
-- grain: run, trace_id, site
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: site UBIGINT The hash of a span's name, operator, annotation and `is_marker`.
-- column: kind VARCHAR As in `_work`.
-- column: label VARCHAR As in `_work`.
-- column: part VARCHAR As in `_work`, if no piece of it is long enough to be a pause.
-- column: may_idle BOOLEAN As `_may_idle` says.
WITH driving AS (
    SELECT DISTINCT a.trace_id, coalesce(c.annotation, '') AS annotation
    FROM _activities AS a
    LEFT JOIN _host_context AS c ON a.trace_id = c.trace_id AND a.launch_id = c.event_id
    WHERE a.kind = 'compute'
    UNION
    SELECT trace_id, '' FROM _activities WHERE kind = 'compute'
),

-- In a GPU-only trace a marker brackets the work, but is none itself.
traces AS (SELECT DISTINCT run, rank, trace_id FROM _host_threads WHERE spans > 0),

sites AS (
    SELECT
        run, rank, trace_id, name, op_name, annotation, is_marker,
        _interruption(name, op_name, annotation) AS interruption,
        (trace_id, coalesce(annotation, '')) IN (FROM driving) AS is_driving,
        trace_id IN (SELECT trace_id FROM _bare_traces) AS is_bare,
        (trace_id, coalesce(name, '')) IN (SELECT trace_id, name FROM _step_wrappers) AS is_wrapper
    FROM (
        SELECT trace_id, name, op_name, annotation, is_marker FROM _host_context
        UNION
        SELECT trace_id, NULL, NULL, NULL, true FROM traces
    )
    INNER JOIN traces USING (trace_id)
)

SELECT
    run, rank, trace_id,
    hash(name, op_name, annotation, is_marker) AS site,
    CASE
        WHEN interruption = 'garbage collection' THEN 'gc'
        WHEN interruption IS NOT NULL THEN 'operator'
        WHEN annotation IS NOT NULL THEN 'annotation'
        WHEN is_marker THEN 'untraced'
        ELSE 'operator'
    END AS kind,
    if(kind = 'untraced', 'untraced host time', coalesce(interruption, annotation, op_name, name, '')) AS label,
    CASE
        WHEN kind = 'gc' OR (is_wrapper AND interruption IS NULL) THEN 'pause'
        -- Without operators, all the code between two launches is untraced.
        WHEN kind = 'untraced' AND NOT (is_driving AND is_bare) THEN 'pause'
        -- It has findings of its own, and so is no stall.
        WHEN interruption = 'torch.compile' THEN 'compiling'
        ELSE if(is_driving, 'launching', 'host')
    END AS part,
    _may_idle(name) AS may_idle
FROM sites;
