-- summary: Each device's last row of `oom_events`, and whether the job went on after it.
-- scope: run
-- requires: snapshot
-- grain: run, rank, device
WITH failures AS MATERIALIZED (
    FROM oom_events_v1
    INNER JOIN _snapshot_order USING (run, rank, trace_id)
    QUALIFY row_number() OVER (PARTITION BY run, rank, device ORDER BY snapshot DESC, event_id DESC) = 1
),

-- Annotations outlast the history. Addresses would not tell one process: they repeat after a restart.
same_process AS (
    SELECT trace_id AS failed_id, trace_id FROM failures
    UNION
    SELECT own.trace_id, other.trace_id
    FROM (FROM _snapshot_spans SEMI JOIN failures USING (trace_id)) AS own
    INNER JOIN _snapshot_spans AS other USING (run, rank, name, start_ns)
),

stepped AS (
    SELECT failed_id AS trace_id, max(start_ns) AS stepped_ns
    FROM same_process
    INNER JOIN (SELECT trace_id, start_ns FROM _snapshot_spans WHERE _is_optimizer_label(name)) USING (trace_id)
    GROUP BY ALL
),

-- A handler makes a few small tensors, which can look like steps, but does not run the model.
afterwards AS (
    SELECT trace_id, device, sum(size_bytes) >= 1024 * 1024 AS has_worked, count(*) FILTER (part = 'module') >= 10 AS has_run_model
    FROM _lifetimes
    INNER JOIN (SELECT trace_id, device, event_id FROM failures) USING (trace_id, device)
    LEFT JOIN (SELECT trace_id, stack_id, part FROM _snapshot_stacks) USING (trace_id, stack_id)
    WHERE born_id > event_id
    GROUP BY ALL
),

tolerated AS (
    SELECT trace_id, record_id AS event_id, true AS is_tolerated
    FROM allocator_records
    SEMI JOIN (FROM _snapshot_stacks WHERE may_fail) USING (trace_id, stack_id)
    WHERE action = 'oom'
)

SELECT
    * EXCLUDE (stepped_ns, has_worked, has_run_model),
    coalesce((later_steps >= 2 AND has_worked) OR has_run_model OR stepped_ns > at_ns OR is_tolerated, false) AS was_caught,
    was_caught OR (trace_id, event_id) IN (SELECT trace_id, event_id FROM _outlived_failures) AS was_outlived
FROM failures
LEFT JOIN stepped USING (trace_id)
LEFT JOIN tolerated USING (trace_id, event_id)
LEFT JOIN afterwards USING (trace_id, device);
