-- summary: Ranks that went on after their dump was written: a peer's GPU has completed a call that needs
--   them, and that their dump does not have yet.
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

completed AS (
    SELECT run, group_id, max(seq) AS seq
    FROM _dump_calls
    SEMI JOIN behind USING (run, group_id)
    WHERE is_on_device AND is_finished AND NOT is_point_to_point AND batch_size = 1
        AND op IN ('all_reduce', 'all_gather', 'reduce_scatter', 'barrier')
    GROUP BY ALL
)

SELECT DISTINCT run, rank FROM behind INNER JOIN completed USING (run, group_id) WHERE enqueued_seq < seq;
