-- summary: Transfers of the chosen steps that are far slower than the same between other ranks, or than any
--   GPU interconnect. Sizes are judged in classes, from one to twice as much.
-- scope: run
-- requires: rows of _transfers WHERE size_bytes >= 1000000 AND NOT is_lower_bound AND NOT is_on_host
-- stored: yes
-- grain: run, collective_id
-- column: run VARCHAR Run name.
-- column: collective_id BIGINT As in `collectives`.
-- column: op VARCHAR As in `collective_bandwidth`.
-- column: size_bytes BIGINT Likewise.
-- column: process_group VARCHAR Likewise.
-- column: ranks INTEGER[] Its members.
-- column: bus_gb_per_s DOUBLE The median of such transfers between them.
-- column: possible_gb_per_s DOUBLE What they should reach.
-- column: is_behind_peers BOOLEAN Whether other ranks reach that.
WITH beside_others AS (
    SELECT trace_id, activity_id
    FROM _comm_events
    WHERE place = 1 AND NOT is_on_host
    WINDOW in_time AS (PARTITION BY trace_id ORDER BY start_ns, activity_id)
    QUALIFY greatest(
        max(end_ns) OVER (in_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) - start_ns, end_ns - lead(start_ns) OVER in_time
    ) > (end_ns - start_ns) / 4
),

members AS (
    SELECT
        a.run, collective_id, _sorted_set(list(a.rank)) AS ranks, count(b.activity_id) > 0 AS is_shared,
        -- NVLink is no yardstick for a network. Without host names, groups equally far spread are taken as alike.
        if(count(host) = count(*), count(DISTINCT host), min(a.rank) - max(a.rank)) AS reach
    FROM _arrivals AS a
    INNER JOIN traces_v1 USING (trace_id)
    LEFT JOIN beside_others AS b USING (trace_id, activity_id)
    GROUP BY a.run, collective_id
),

-- Each is in two classes that overlap, so that no edge parts similar sizes.
calls AS MATERIALIZED (
    SELECT *, floor(log2(size_bytes / 1e6) + shift) - shift AS size_class
    FROM _transfers
    SEMI JOIN _chosen_spans USING (trace_id, step)
    INNER JOIN members USING (run, collective_id)
    CROSS JOIN (VALUES (0), (0.5)) AS shifts (shift)
    WHERE size_bytes >= 1000000 AND NOT is_lower_bound AND NOT is_on_host AND is_main AND transfer_ns > 0
),

links AS (
    SELECT
        run, op, size_class, ranks, reach, list(collective_id) AS collective_ids,
        median(size_bytes / transfer_ns * _bus_factor(op, group_size)) AS bus_gb_per_s,
        median(transfer_ns) AS usual_ns,
        -- Transfers that run side by side share the link.
        CASE WHEN mode(is_shared) THEN 3 WHEN count(*) OVER peers > 1 AND op <> 'send' THEN 1.5 ELSE 2 END AS margin,
        -- It must take longer too: where latency rules, a smaller message only seems slower.
        CASE
            -- Any two stages may be on different hosts.
            WHEN op = 'send' AND reach <= 0 THEN NULL
            WHEN margin * bus_gb_per_s < median(bus_gb_per_s) OVER peers AND usual_ns > margin * median(usual_ns) OVER peers
                THEN median(bus_gb_per_s) OVER peers
            -- Most may be slow.
            WHEN 3 * bus_gb_per_s < quantile_disc(bus_gb_per_s, 0.9) OVER peers AND usual_ns > 3 * quantile_disc(usual_ns, 0.1) OVER peers
                THEN quantile_disc(bus_gb_per_s, 0.9) OVER peers
        END AS peers_gb_per_s,
        -- Below 8 MB latency rules, so only peers can tell.
        if(size_class >= 3, 10, 0) AS least_gb_per_s
    FROM calls
    GROUP BY run, op, size_class, ranks, reach, process_group
    WINDOW peers AS (
        PARTITION BY run, op, size_class, len(ranks), reach ORDER BY ranks
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE GROUP
    )
),

slow AS (
    SELECT
        run, unnest(collective_ids) AS collective_id, size_class, bus_gb_per_s,
        coalesce(2 * peers_gb_per_s >= least_gb_per_s, false) AS is_behind_peers,
        if(is_behind_peers, peers_gb_per_s, least_gb_per_s) AS possible_gb_per_s
    FROM links
    WHERE is_behind_peers OR 2 * bus_gb_per_s < least_gb_per_s
)

SELECT DISTINCT ON (run, collective_id)
    run, collective_id, op, size_bytes, process_group, ranks, bus_gb_per_s, possible_gb_per_s, is_behind_peers
FROM calls
INNER JOIN slow USING (run, collective_id, size_class)
ORDER BY run, collective_id, is_behind_peers DESC, shift;
