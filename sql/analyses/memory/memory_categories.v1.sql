-- summary: Memory over time by what it is for, from the profiler's raw memory export.
-- scope: rank
-- grain: run, trace_id, at_ns, category
-- caveat: What existed before profiling is placed at the first recorded moment. The export names
--   neither its device nor its steps.
-- empty: No memory export was loaded. Profile with `profile_memory`, `record_shapes` and
--   `with_stack`, and ingest the file from `export_memory_timeline("memory.raw.json.gz")`.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The export.
-- column: at_ns BIGINT A moment of change. Each has a row for every category in the export.
-- column: category VARCHAR `parameter`, `optimizer_state`, `input`, `temporary`, `activation`,
--   `gradient`, `autograd` or `unknown`.
-- column: allocated_bytes BIGINT Held in that category afterwards.
-- column: total_bytes BIGINT Held in all categories afterwards.
WITH dated AS (
    SELECT * REPLACE (coalesce(at_ns, min(at_ns) OVER (PARTITION BY trace_id), 0) AS at_ns)
    FROM memory_records
),

changes AS (
    SELECT trace_id, at_ns, category, sum(change_bytes) AS change_bytes FROM dated GROUP BY ALL
),

levels AS (
    SELECT
        run, rank, trace_id, at_ns, category,
        sum(coalesce(change_bytes, 0)) OVER (
            PARTITION BY trace_id, category ORDER BY at_ns ROWS UNBOUNDED PRECEDING
        ) AS held
    FROM (SELECT DISTINCT run, rank, trace_id, at_ns FROM dated)
    INNER JOIN (SELECT DISTINCT trace_id, category FROM changes) USING (trace_id)
    LEFT JOIN changes USING (trace_id, at_ns, category)
)

SELECT
    run, rank, trace_id, at_ns, category,
    try_cast(held AS BIGINT) AS allocated_bytes,
    try_cast(sum(held) OVER (PARTITION BY trace_id, at_ns) AS BIGINT) AS total_bytes
FROM levels
ORDER BY run, rank, trace_id, at_ns, category;
