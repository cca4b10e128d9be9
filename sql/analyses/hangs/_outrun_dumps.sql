-- summary: Ranks that went on after their dump was written: a peer has completed a call that needs them,
--   and that their dump does not have yet. Gloo retires a failed call too, so there the peer must also have
--   gone round its loop twice more, too soon for a time-out.
-- scope: run
-- requires: dump
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
WITH behind AS MATERIALIZED (
    SELECT run, group_id, rank, enqueued_seq
    FROM _dump_members
    QUALIFY enqueued_seq < max(done_seq) OVER (PARTITION BY run, group_id)
),

ahead AS MATERIALIZED (
    SELECT run, group_id, trace_id, record_id, seq, is_on_device
    FROM _dump_calls
    INNER JOIN (SELECT run, group_id, min(enqueued_seq) AS least_seq FROM behind GROUP BY ALL) USING (run, group_id)
    WHERE seq > least_seq AND is_finished AND NOT is_point_to_point AND batch_size = 1
        AND op IN ('all_reduce', 'all_gather', 'reduce_scatter', 'barrier')
),

-- Calls that are issued together, as DDP's buckets are, share a site.
visits AS (
    SELECT trace_id, record_id, created_at_ns, hash(group_id, stack_id) AS site
    FROM _dump_calls
    INNER JOIN (SELECT trace_id, min(record_id) AS first_id FROM ahead WHERE NOT is_on_device GROUP BY ALL) USING (trace_id)
    WHERE record_id >= first_id
    QUALIFY site IS DISTINCT FROM lag(site) OVER (PARTITION BY trace_id ORDER BY record_id)
),

looped AS (
    SELECT trace_id, record_id
    FROM visits
    INNER JOIN (SELECT trace_id, min(timeout_ns) AS timeout_ns FROM _dump_usage GROUP BY ALL) USING (trace_id)
    QUALIFY lead(record_id, 2) OVER (PARTITION BY trace_id, site ORDER BY record_id) IS NOT NULL
        AND 2 * (max(created_at_ns) OVER (PARTITION BY trace_id) - min(created_at_ns) OVER (PARTITION BY trace_id)) < timeout_ns
),

completed AS (
    SELECT run, group_id, max(seq) AS seq
    FROM ahead
    LEFT JOIN (SELECT trace_id, max(record_id) AS looped_id FROM looped GROUP BY ALL) USING (trace_id)
    WHERE is_on_device OR record_id <= looped_id
    GROUP BY ALL
)

SELECT DISTINCT run, rank FROM behind INNER JOIN completed USING (run, group_id) WHERE enqueued_seq < seq;
