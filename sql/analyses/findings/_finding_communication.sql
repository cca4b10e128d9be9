-- summary: Communication that nothing hides, beyond what a slow link accounts for.
-- scope: run
-- requires: rows of _comm_events
-- grain: run, code, title
WITH exchanges AS (
    SELECT a.trace_id, a.event_id, max(received_bytes) OVER one / nullif(avg(received_bytes) OVER one, 0) AS skew
    FROM (FROM _arrivals WHERE op = 'all_to_all') AS a
    INNER JOIN _comm_events USING (trace_id, event_id)
    WINDOW one AS (PARTITION BY a.run, collective_id)
),

calls AS (
    SELECT
        p.run, p.capture, p.step, exposed_ns, duration_ns, size_bytes, skew,
        op IN ('send', 'recv') OR e.run IS NOT NULL AS is_exchange,
        needs_shapes,
        op = 'all_to_all' AS is_all_to_all,
        NOT (is_exchange OR is_all_to_all) AND size_bytes BETWEEN 1000 AND 4e6 AS is_small
    FROM _path_transfers AS p
    INNER JOIN _comm_events AS c USING (trace_id, event_id)
    LEFT JOIN _pipeline_exchanges AS e USING (trace_id, event_id)
    LEFT JOIN exchanges USING (trace_id, event_id)
    WHERE c.place = 1
),

kinds AS (
    SELECT
        run,
        2 * sum(exposed_ns) FILTER (is_exchange) > sum(exposed_ns) AS is_pipelined,
        2 * sum(exposed_ns) FILTER (needs_shapes) > sum(exposed_ns) AS lacks_peers,
        2 * sum(exposed_ns) FILTER (is_all_to_all) > sum(exposed_ns) AS is_routing,
        weighted_avg(skew, exposed_ns) AS skew,
        round(count(*) FILTER (is_small) / count(DISTINCT (capture, step)))::BIGINT AS small_calls,
        median(size_bytes) FILTER (is_small) AS small_bytes,
        small_calls >= 20 AND 2 * sum(duration_ns) FILTER (is_small) > sum(duration_ns) AS is_latency
    FROM calls
    GROUP BY run
),

-- Without matches, who waits shows only in sums.
least_waiting AS (
    SELECT
        run,
        ' Here rank ' || arg_min(rank, (comm_ns, rank)) || ' spends ' || _duration(min(comm_ns))
        || ' a step in communication, and every other at least ' || _duration(min(comm_ns, 2)[2]) || '.' AS contrast
    FROM (
        SELECT run, rank, sum(c.end_ns - c.start_ns) / count(DISTINCT (trace_id, step)) AS comm_ns
        FROM _comm_events AS c
        SEMI JOIN _chosen_spans USING (trace_id, step)
        WHERE place = 1
        GROUP BY run, rank
    )
    GROUP BY run
    HAVING min(comm_ns, 2)[2] >= 1.5 * min(comm_ns)
),

-- Ranks mostly load alike.
starved AS (
    SELECT run, sum(wait_ns) / count(DISTINCT rank) / steps AS starved_ns
    FROM _worker_waits
    INNER JOIN (SELECT DISTINCT run, steps FROM _chosen_steps) USING (run)
    GROUP BY run, steps
),

totals AS (
    SELECT
        run, sum(p.cost_ns) AS exposed_ns, sum(time_ns) AS path_ns, 3 * exposed_ns < 2 * path_ns AS is_overlapped,
        _sorted_set(list(rank)) AS ranks
    FROM _path_costs AS p
    WHERE cause = 'exposed_communication'
    GROUP BY run
)

SELECT
    run,
    'exposed_communication' AS code,
    CASE
        WHEN NOT is_unseen AND is_overlapped THEN 'Communication outlasts the computation that it overlaps'
        WHEN NOT is_unseen THEN 'Communication is not hidden behind computation'
        WHEN is_one_process THEN 'The step waits in communication between the GPUs of one process, for a slower one or the link'
        WHEN may_have_every_rank THEN 'The step waits in unmatched communication, for a slower rank or the network'
        ELSE 'The step waits in communication, for an untraced rank or the network'
    END AS title,
    greatest(exposed_ns - coalesce(slow_ns, 0), 0) AS cost_ns,
    ranks,
    if(
        is_overlapped,
        'It is on the path for ' || _duration(path_ns) || ', but ' || _duration(path_ns - exposed_ns)
        || ' of that is beside work that would remain. ',
        ''
    ) || CASE
        WHEN NOT is_unseen
            THEN CASE
                WHEN slow_group IS NOT NULL THEN 'Most of it is in one group: ' || slow_group
                WHEN is_latency THEN 'Most of it is in ' || small_calls || ' calls a step of about ' || _size(small_bytes)
                    || ', whose time is probably latency. Make fewer and larger ones (bucket_cap_mb, larger FSDP units), or use smaller groups. '
                WHEN is_routing THEN 'Most of it is in all-to-all. ' || if(
                    skew >= 1.25, 'Its busiest member gets ' || _times_text(skew) || ' as much as the mean, so balanced routing would shorten it. ', ''
                ) || 'Overlap it with another micro-batch, send a narrower type, or keep the group within a node. '
                ELSE if(
                    is_overlapped, 'Use a faster link', 'Overlap it with computation (asynchronous calls, smaller buckets, prefetching)'
                ) || ', or send less (lower precision, gradient accumulation under no_sync). '
            END || _predict_text(run, '--scale-comm 0.5')
        WHEN is_one_process
            THEN 'If its GPUs compute equally long, it is the link. With a process for each GPU, transfers can overlap computation.'
        WHEN lacks_peers AND may_have_every_rank
            THEN 'Most of it is in sends and receives whose peer is unknown; in a pipeline that may be only the bubble. '
            || 'Recording with record_shapes=True pairs them, except in a monitored barrier or a receive from any rank.' || coalesce(contrast, '')
        WHEN is_pipelined AND NOT has_every_rank
            THEN 'Most of it is in sends and receives. In a pipeline that is the bubble, which more micro-batches '
            || 'shrink, or a heavier stage: ' || if(may_have_every_rank, 'compare the ranks'' compute time', 'trace every stage')
            || ' to tell.' || coalesce(contrast, '')
        WHEN may_have_every_rank
            THEN 'These calls cannot be paired across ranks. ' || if(has_every_rank, 'The', 'If every rank is traced, the')
            || ' rank that spends least time in them is probably the slow one.' || coalesce(contrast, '')
        ELSE 'Trace every rank of the group to tell a straggler from a slow transfer.' || if(
            starved_ns >= exposed_ns,
            ' What is traced waits ' || _duration(starved_ns) || ' a step for DataLoader workers. If the other ranks do too, '
            || 'that may be the cause.',
            ''
        )
    END AS advice,
    _evidence('collective_bandwidth', run, '') AS evidence_sql
FROM totals
LEFT JOIN _peers_in_sight USING (run)
LEFT JOIN kinds USING (run)
LEFT JOIN least_waiting USING (run)
LEFT JOIN starved USING (run)
LEFT JOIN _slow_groups USING (run)
LEFT JOIN (SELECT DISTINCT run, true AS is_one_process FROM _sibling_gpus SEMI JOIN (FROM runs WHERE rank_count = 1) USING (run))
    USING (run)
LEFT JOIN (SELECT run, sum(cost_ns) AS slow_ns FROM _finding_bandwidth GROUP BY run) USING (run);
