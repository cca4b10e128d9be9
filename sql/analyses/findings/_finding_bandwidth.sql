-- summary: Slow links on the path: one finding for those behind their peers, and one for the rest.
-- scope: run
-- requires: rows of _slow_links
-- grain: run, code, title
WITH on_path AS (
    SELECT run, collective_id, sum(path_ns / steps) AS path_ns, sum(exposed_ns / steps) AS exposed_ns, sum(lost_ns / steps) AS lost_ns
    FROM _link_losses
    INNER JOIN _chosen_steps USING (run, capture, step)
    GROUP BY ALL
),

totals AS (
    SELECT
        run, is_behind_peers,
        least(sum(lost_ns), sum(exposed_ns)) AS cost_ns,
        arg_max(l, (path_ns, collective_id)) FILTER (path_ns IS NOT NULL) AS worst,
        list(DISTINCT l.ranks) AS links,
        count(DISTINCT (op, size_bytes)) > 1 AS has_others
    FROM _slow_links AS l
    LEFT JOIN on_path USING (run, collective_id)
    GROUP BY run, is_behind_peers
    HAVING count(path_ns) > 0
)

SELECT
    run,
    'low_bus_bandwidth' AS code,
    format('{} of {:.0f} MB reaches only {:.1f} GB/s', worst.op, worst.size_bytes / 1e6, worst.bus_gb_per_s) || CASE
        WHEN is_behind_peers THEN ' between ' || _ranks_text(worst.ranks)
        WHEN len(links) = 1 THEN coalesce(' in group ' || worst.process_group, '')
        ELSE ''
    END AS title,
    cost_ns,
    _sorted_set(flatten(links)) AS ranks,
    CASE
        WHEN len(links) > 1 THEN 'Transfers are slow in ' || len(links) || ' groups or pairs. '
        WHEN has_others THEN 'Other transfers there are slow too, and are counted. '
        ELSE ''
    END || if(
        is_behind_peers,
        format('Other ranks reach {:.1f} GB/s with the same, which the cost assumes. ', worst.possible_gb_per_s)
        || 'Compare these ranks'' links and NICs with theirs (nvidia-smi topo -m, ibstat), ',
        format('The cost assumes that {:.0f} GB/s is possible. ', worst.possible_gb_per_s)
        || 'Check with NCCL_DEBUG=INFO that the group uses NVLink or RDMA rather than sockets, '
    ) || 'and run nccl-tests on these hosts.' AS advice,
    _evidence('collective_bandwidth', run, 'AND size_bytes >= 1000000') AS evidence_sql
FROM totals;
