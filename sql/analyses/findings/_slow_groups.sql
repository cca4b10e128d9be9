-- summary: Where sizes were not recorded, the ranks between which an operation takes several times as
--   long as in any other group of their size. That may be their link, or larger messages.
-- scope: run
-- requires: rows of _transfers WHERE size_bytes IS NULL AND NOT is_lower_bound AND NOT is_on_host AND op <> 'send'
-- grain: run
-- column: run VARCHAR Run name.
-- column: slow_group VARCHAR A sentence on them, if their excess is most of the communication on the path.
WITH by_group AS (
    SELECT
        run, op, ranks, list(collective_id) AS collective_ids, median(transfer_ns) AS usual_ns,
        max(usual_ns) OVER (
            PARTITION BY run, op, len(ranks) ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
        ) AS others_ns
    FROM _transfers
    SEMI JOIN _chosen_spans USING (trace_id, step)
    INNER JOIN (SELECT run, collective_id, _sorted_set(list(rank)) AS ranks FROM _arrivals GROUP BY ALL) USING (run, collective_id)
    WHERE size_bytes IS NULL AND NOT is_lower_bound AND NOT is_on_host AND op <> 'send' AND is_main
    GROUP BY run, op, ranks
    QUALIFY _is_slow_link(usual_ns, others_ns)
),

on_path AS (
    SELECT p.run, collective_id, exposed_ns / sum(exposed_ns) OVER (PARTITION BY p.run) AS path_frac
    FROM _path_transfers AS p
    LEFT JOIN _arrivals USING (trace_id, event_id)
)

SELECT
    run,
    arg_max(
        op || ' takes ' || _duration(usual_ns) || ' between ' || _ranks_text(ranks) || ', and at most ' || _duration(others_ns),
        (usual_ns, op)
    ) || ' in other groups. Unless their messages are larger, compare their links and NICs. ' AS slow_group
FROM (SELECT *, unnest(collective_ids) AS collective_id FROM by_group)
INNER JOIN on_path USING (run, collective_id)
GROUP BY run, ranks
HAVING sum(path_frac * (1 - others_ns / usual_ns)) > 0.5;
