-- summary: Every rank of the job, and how much its dump and the logs show of it.
-- scope: run
-- requires: dump or log
-- stored: yes
-- param: hosts VARCHAR[] The host of each rank, in rank order; `--hosts` sets it.
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: host VARCHAR Host name, where known.
-- column: dump_status VARCHAR As in `dumps`.
-- column: is_waiting BOOLEAN Whether it stands at a call.
-- column: is_seen BOOLEAN Whether it is known to, or known not to.
-- column: has_only_logs BOOLEAN Whether the run has no `_telling_dumps`.
WITH messages AS MATERIALIZED (FROM _judged_log),

world AS (
    SELECT run, rank FROM dumps_v1
    UNION
    -- Dumps know the size better than a line that happens to speak of one.
    SELECT run, unnest(range(size))::INTEGER
    FROM _log_world
    ANTI JOIN (FROM sources WHERE kind = 'dump' AND world_size > 0) USING (run)
),

-- What torchrun says of one rank's host holds for all the ranks that it started.
nodes AS (
    SELECT run, trace_id, task, min(host) AS host
    FROM messages
    WHERE kind IN ('first_exit', 'task_exit')
    GROUP BY ALL
    HAVING min(host) = max(host)
        AND (task IS NOT NULL OR count(*) FILTER (kind = 'first_exit') = 1)
),

lone_files AS (
    SELECT run, trace_id FROM messages GROUP BY run, trace_id QUALIFY count(*) OVER (PARTITION BY run) = 1
),

logged AS (
    SELECT
        m.run, m.rank,
        coalesce(
            arg_min(m.host, (NOT _is_exit(kind), m.host)),
            -- One file with no labels may hold many nodes.
            min(nodes.host) FILTER (m.task IS NOT NULL OR lone_files.run IS NULL)
        ) AS host,
        bool_or(kind = 'dump_signal' AND last_completed = last_enqueued) AS has_answered
    FROM messages AS m
    LEFT JOIN nodes ON m.run = nodes.run AND m.trace_id = nodes.trace_id AND m.task IS NOT DISTINCT FROM nodes.task
    LEFT JOIN lone_files ON m.run = lone_files.run
    GROUP BY m.run, m.rank
)

SELECT
    run, rank,
    coalesce((getvariable('hosts')::VARCHAR[])[rank + 1], d.host, logged.host) AS host,
    coalesce(d.status, 'absent') AS dump_status,
    b.call_node IS NOT NULL AS is_waiting,
    telling.rank IS NOT NULL OR is_waiting OR has_answered IS true AS is_seen,
    count(telling.rank) OVER (PARTITION BY run) = 0 AS has_only_logs
FROM world
LEFT JOIN dumps_v1 AS d USING (run, rank)
LEFT JOIN _telling_dumps AS telling USING (run, rank)
LEFT JOIN logged USING (run, rank)
LEFT JOIN _blocks AS b USING (run, rank);
