-- summary: The figures of `kernel_stats` in HTA's columns, pooled from the calls themselves.
-- param: hta_memory BOOLEAN = true Whether copies and memsets count.
WITH work AS (
    SELECT run, rank, _hta_kind(kind) AS kind, name, duration_ns
    FROM gpu_events_v1 AS g
    WHERE
        _in_steps(step) AND g.kind <> 'sync'
        AND (g.kind <> 'memory' OR coalesce(getvariable('hta_memory'), true))
)

SELECT * FROM _hta_folded('work')
ORDER BY run, kernel_type, name, rank;
