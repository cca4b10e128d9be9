-- summary: The groups of a process that has since called `init_process_group` again. Names and sequence
--   numbers then start anew, while a group's local number does not.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, trace_id, process_group, local_group_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: process_group VARCHAR The group's name.
-- column: local_group_id BIGINT The group's number on this rank only.
WITH used AS MATERIALIZED (
    SELECT
        run, trace_id, process_group, local_group_id,
        split_part(any_value(name), ':', 1) AS backend,
        min(created_at_ns) AS first_ns,
        max(created_at_ns) AS last_ns
    FROM dump_records
    GROUP BY run, trace_id, process_group, local_group_id
),

-- Only a name that is a counter shows this: a hashed one can recur at any time.
renewed AS (
    SELECT
        run, trace_id, backend, process_group,
        if(process_group = '0', max(local_group_id), max(local_group_id, 2)[2] + 1) AS least_id,
        arg_max(first_ns, local_group_id) AS renewed_ns
    FROM used
    SEMI JOIN (FROM sources WHERE NOT is_superseded) USING (trace_id)
    WHERE try_cast(process_group AS INTEGER) IS NOT NULL
    GROUP BY run, trace_id, backend, process_group
    HAVING count(local_group_id) > 1
),

restarts AS (SELECT run, min(renewed_ns) AS restart_ns FROM renewed GROUP BY run)

SELECT run, trace_id, process_group, local_group_id
FROM used
INNER JOIN restarts USING (run)
LEFT JOIN (SELECT trace_id, backend, max(least_id) AS least_id FROM renewed GROUP BY ALL) USING (trace_id, backend)
-- A rank that has made no call since shows no restart of its own.
QUALIFY coalesce(local_group_id < least_id, max(last_ns) OVER (PARTITION BY trace_id) < restart_ns);
