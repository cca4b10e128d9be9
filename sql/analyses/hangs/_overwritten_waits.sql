-- summary: Ranks whose host ran so far ahead of its GPU that the buffer lost the call in which it waits. Every entry
--   is then unfinished, and a group's counters show an unfinished call before them.
-- scope: run
-- requires: rows of _dump_positions WHERE done_seq + 1 < coalesce(first_seq, enqueued_seq + 1) AND NOT coalesce(may_have_batches, false)
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: stuck_id BIGINT Its oldest entry that needs a rank which waits for nobody, and has not made that call.
WITH lost AS (
    SELECT trace_id
    FROM _dump_positions
    WHERE done_seq + 1 < coalesce(first_seq, enqueued_seq + 1) AND NOT coalesce(may_have_batches, false)
),

idle AS (
    SELECT run, group_id, min(enqueued_seq) AS idle_seq FROM _dump_members ANTI JOIN _pending_calls USING (run, rank) GROUP BY ALL
)

SELECT run, rank, min(record_id) FILTER (NOT is_point_to_point AND seq > idle_seq) AS stuck_id
FROM _dump_calls
SEMI JOIN lost USING (trace_id)
LEFT JOIN idle USING (run, group_id)
GROUP BY run, rank
HAVING bool_and(is_on_device AND NOT is_finished) AND min(record_id) > 0;
