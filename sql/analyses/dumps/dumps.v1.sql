-- summary: Each rank of the job, and whether there is a dump of its latest attempt.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, rank
-- param: since_ns BIGINT Dumps that end earlier are leftovers, and no others; `--since` sets it.
-- param: hosts VARCHAR[] The host of each rank, in rank order; `--hosts` sets it.
-- caveat: A dump is a leftover when it ends before the newest one begins, and either by longer
--   than its time-out or with counters that one attempt cannot have produced. Ranks that stopped
--   at the same point are allowed a minute of clock drift. An active-only dump of an idle rank
--   has no times, so only its counters can date it.
-- empty: There are no flight-recorder dumps.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: status VARCHAR `present`, `leftover`, `unreadable` or `absent`.
-- column: trace_id VARCHAR The rank's best dump.
-- column: path VARCHAR Its file.
-- column: host VARCHAR From `hosts`, the file's name or folder, or the rank's trace.
-- column: entries BIGINT Entries in the dump.
-- column: start_ns BIGINT When the first was enqueued.
-- column: end_ns BIGINT The last moment that the dump records.
-- check: status IN ('present', 'leftover', 'unreadable', 'absent')
WITH best AS (
    SELECT *, arg_max(start_ns, (end_ns, rank)) FILTER (end_ns > 0) OVER (PARTITION BY run) AS newest_start_ns
    FROM sources
    WHERE kind = 'dump' AND NOT is_superseded
),

-- An active-only dump can hide that a group's counters count sends and receives.
comparable AS (
    SELECT run, group_id
    FROM _dump_positions
    GROUP BY ALL
    HAVING bool_or(first_seq IS NOT NULL)
        OR (bool_or(description = 'default_pg') AND bool_or(has_p2p) IS NOT true)
),

fresh AS (
    SELECT
        p.run, p.group_id,
        min(p.first_seq) AS first_seq,
        max(p.enqueued_seq) AS enqueued_seq,
        max(p.done_seq) AS done_seq
    FROM _dump_positions AS p
    SEMI JOIN comparable USING (run, group_id)
    INNER JOIN best USING (trace_id)
    WHERE end_ns >= newest_start_ns
    GROUP BY ALL
),

doubted AS (
    SELECT
        trace_id,
        any_value(newest_start_ns - end_ns) AS age_ns,
        coalesce(max(p.timeout_ns), 600e9) AS timeout_ns,  -- PyTorch's default.
        -- Nobody finishes a collective that a member has not enqueued; a time-out may add one.
        bool_or(p.done_seq - 1 > fresh.enqueued_seq OR fresh.done_seq - 1 > p.enqueued_seq)
        -- A dump without entries has only its counters, and nobody finishes two calls ahead.
        OR bool_or(end_ns IS NULL AND p.done_seq - 1 > coalesce(fresh.done_seq, fresh.first_seq - 1))
            AS is_out_of_step,
        bool_or(p.done_seq >= fresh.first_seq) AS has_done_later_work
    FROM best
    INNER JOIN _dump_positions AS p USING (run, trace_id)
    LEFT JOIN fresh USING (run, group_id)
    WHERE coalesce(end_ns < newest_start_ns, true)
    GROUP BY trace_id
),

dumped AS (
    SELECT
        best.*,
        CASE
            WHEN getvariable('since_ns') IS NOT NULL THEN end_ns < getvariable('since_ns')
            ELSE age_ns > timeout_ns
                OR (is_out_of_step AND coalesce(age_ns > _dump_spread_ns(), true))
                OR (has_done_later_work AND age_ns > _least_restart_ns())
        END AS is_leftover
    FROM best
    LEFT JOIN doubted USING (trace_id)
),

lost AS (
    SELECT run, rank, min(path) AS path
    FROM problems
    ANTI JOIN sources USING (run, path)
    WHERE rank IS NOT NULL
    GROUP BY ALL
),

-- A job that restarted smaller leaves dumps of ranks that no longer exist.
extent AS (
    SELECT run, greatest(rank + 1, world_size) AS size FROM dumped WHERE is_leftover IS NOT true
    UNION ALL
    SELECT run, list_max(ranks) + 1
    FROM (SELECT run, ranks, unnest(holders).trace_id AS trace_id FROM _dump_configs)
    SEMI JOIN (FROM dumped WHERE is_leftover IS NOT true) USING (trace_id)
    UNION ALL
    SELECT run, rank + 1 FROM lost
    UNION ALL
    SELECT run, greatest(rank + 1, world_size) FROM sources WHERE kind = 'trace'
    UNION ALL
    SELECT run, rank + 1
    FROM dumped
    QUALIFY max(world_size) FILTER (is_leftover IS NOT true) OVER (PARTITION BY run) IS NULL
),

world AS (
    SELECT run, unnest(range(least(max(size), 1000000)))::INTEGER AS rank
    FROM extent
    SEMI JOIN best USING (run)
    GROUP BY run
    UNION
    SELECT run, rank FROM dumped WHERE is_leftover IS NOT true
),

traced AS (SELECT run, rank, max(host) AS host FROM sources WHERE kind = 'trace' GROUP BY ALL)

SELECT
    run, rank,
    CASE
        WHEN d.is_leftover THEN 'leftover'
        WHEN d.trace_id IS NOT NULL THEN 'present'
        WHEN lost.path IS NOT NULL THEN 'unreadable'
        ELSE 'absent'
    END AS status,
    d.trace_id,
    coalesce(d.path, lost.path) AS path,
    coalesce(
        (getvariable('hosts')::VARCHAR[])[rank + 1], if(d.is_leftover, NULL, d.host), traced.host
    ) AS host,
    d.row_count AS entries,
    d.start_ns,
    d.end_ns
FROM world
LEFT JOIN dumped AS d USING (run, rank)
LEFT JOIN lost USING (run, rank)
LEFT JOIN traced USING (run, rank)
ORDER BY run, rank;
