-- summary: Allocations that a profiler trace shows to fail. Only a snapshot says what held the memory.
-- scope: run
-- requires: rows of _allocations
-- grain: run, code, title
WITH failures AS (
    SELECT
        run, rank, start_ns,
        try_cast(args ->> 'Bytes' AS BIGINT) AS requested_bytes,
        try_cast(args ->> 'Total Allocated' AS BIGINT) AS allocated_bytes,
        try_cast(args ->> 'Total Reserved' AS BIGINT) AS reserved_bytes,
        coalesce(start_ns < greatest(last_step_ns, tenth_last_ns), false) AS was_outlived
    FROM events
    LEFT JOIN (SELECT trace_id, max(start_ns) AS last_step_ns FROM _step_spans GROUP BY trace_id) USING (trace_id)
    -- A handler can allocate a little.
    LEFT JOIN (SELECT trace_id, max(at_ns, 10)[10] AS tenth_last_ns FROM _allocations WHERE change_bytes > 0 GROUP BY trace_id)
        USING (trace_id)
    ANTI JOIN oom_events_v1 USING (run)
    WHERE name = _failed_allocation_name()
)

SELECT DISTINCT ON (run)
    run, 'out_of_memory' AS code, if(was_outlived, 'low', 'medium') AS severity,
    'An allocation' || coalesce(' of ' || _size(requested_bytes), '') || ' failed on rank ' || rank
    || if(was_outlived, ', and the job went on', '') AS title,
    _sorted_set(list(rank) OVER (PARTITION BY run)) AS ranks,
    coalesce('Tensors held ' || _size(allocated_bytes) || ' of the ' || _size(reserved_bytes) || ' reserved. ', '')
    || if(was_outlived, '', 'Little follows, so cannot tell whether the job survived. ')
    || 'A larger batch may not fit. A memory snapshot shows what holds the memory.' AS advice,
    _evidence('events', run, 'AND name = ' || _sql_text(_failed_allocation_name())) AS evidence_sql
FROM failures
ORDER BY run, was_outlived, start_ns DESC, rank;
