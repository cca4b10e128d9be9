-- summary: The snapshots of each rank, divided where its process was probably started again.
-- scope: rank
-- requires: snapshot
-- grain: run, trace_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The snapshot.
-- column: attempt BIGINT Order of its process, from 1.
-- column: snapshot BIGINT Order within the attempt, from 1.
WITH annotated AS (
    SELECT trace_id, min(at_ns) AS first_ns, max(at_ns) AS last_ns
    FROM allocator_records
    WHERE starts_with(action, 'annotation')
    GROUP BY trace_id
),

-- Addresses repeat after a restart. Annotations do not, but a long run pushes its old ones out too.
-- So the reserve must have shrunk as well, and the live tensors must be fewer and hold less.
starts AS (
    SELECT
        run, rank, trace_id, snapshot,
        coalesce(
            first_ns > lag(last_ns) OVER series AND reserved_bytes < lag(reserved_bytes) OVER series
            AND tensors < lag(tensors) OVER series AND live_bytes < lag(live_bytes) OVER series,
            false
        ) AS is_restart
    FROM _snapshot_order
    LEFT JOIN annotated USING (trace_id)
    LEFT JOIN (SELECT trace_id, max(reserved_bytes) AS reserved_bytes FROM _snapshot_levels GROUP BY trace_id) USING (trace_id)
    LEFT JOIN (
        SELECT trace_id, count(*) AS tensors, sum(size_bytes) AS live_bytes FROM _lifetimes WHERE died_id IS NULL GROUP BY trace_id
    ) USING (trace_id)
    WINDOW series AS (PARTITION BY run, rank ORDER BY snapshot)
)

SELECT run, rank, trace_id, attempt, row_number() OVER (PARTITION BY run, rank, attempt ORDER BY s.snapshot) AS snapshot
FROM (SELECT *, 1 + count(*) FILTER (is_restart) OVER (PARTITION BY run, rank ORDER BY snapshot) AS attempt FROM starts) AS s;
