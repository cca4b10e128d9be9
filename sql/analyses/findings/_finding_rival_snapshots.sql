-- summary: Snapshots that have one rank but come from two processes: their histories overlap, and the
--   later lacks the last record of the earlier.
-- scope: run
-- requires: rows of _snapshot_order WHERE snapshot > 1
-- grain: run, code, title
WITH histories AS (
    SELECT trace_id, device, min(at_ns) AS first_ns, max(at_ns) AS last_ns
    FROM allocator_records
    WHERE action = 'alloc'
    GROUP BY ALL
),

overlapping AS (
    SELECT run, rank, trace_id, device, path, first_ns, lag(path) OVER series AS other, lag(last_ns) OVER series AS at_ns
    FROM histories
    INNER JOIN _snapshot_order USING (trace_id)
    WINDOW series AS (PARTITION BY run, rank, device ORDER BY last_ns, snapshot)
)

SELECT
    run, 'data_gap' AS code, 'note' AS severity,
    'Snapshots of different processes are all read as rank ' || min(rank) || ', so growth may be missed' AS title,
    _sorted_set(list(rank)) AS ranks,
    first(other || ' and ' || path ORDER BY rank, path) || ' cover the same time. If their names hold local ranks, '
    || 'rename them by global rank, or ingest each node as a run of its own.' AS advice,
    _evidence('sources', run, 'ORDER BY rank, path') AS evidence_sql
FROM overlapping
ANTI JOIN allocator_records USING (trace_id, device, at_ns)
WHERE first_ns < at_ns
GROUP BY run;
