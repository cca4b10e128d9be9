-- summary: The last calls of up to six ranks, side by side. Ranks at fault come first, then one
--   rank from each place where others wait.
-- scope: run
-- requires: dump
WITH candidates AS (
    SELECT
        run, rank, role, place, b.record_id AS blocked_id,
        row_number() OVER (PARTITION BY run, role, b.call_node ORDER BY rank) AS twin
    FROM _report_roles
    INNER JOIN dump_ranks_v1 USING (run, rank)
    LEFT JOIN _dump_blocks AS b USING (run, rank)
    WHERE dump_status = 'present'
),

chosen AS (
    FROM candidates QUALIFY row_number() OVER (PARTITION BY run ORDER BY twin, place, rank) <= 6
),

entries AS (
    SELECT
        e.*, role, place, blocked_id,
        -- Ranks count their sends and receives alone, so those never share a row.
        if(is_p2p, rank, -1) AS owner
    FROM dump_entries_v1 AS e
    INNER JOIN chosen USING (run, rank)
),

recent AS (
    SELECT run, group_id, process_group, seq, owner, created_at_ns
    FROM entries
    WHERE blocked_id IS NULL OR record_id <= blocked_id
    QUALIFY row_number() OVER (PARTITION BY run, rank ORDER BY record_id DESC) <= 5
),

lines AS (
    SELECT run, group_id, process_group, seq, owner, min(created_at_ns) AS first_ns
    FROM recent
    GROUP BY ALL
),

cells AS (
    SELECT
        run, group_id, seq, owner, rank,
        arg_min(
            trim(_call_text(op, NULL, peer, NULL, NULL) || ' ' || _tensors_text(input_sizes, input_dtypes)),
            record_id
        ) AS call,
        if(bool_or(record_id = blocked_id), 'waits here', arg_max(state, record_id)) AS state
    FROM entries
    GROUP BY run, group_id, seq, owner, rank
    UNION ALL
    SELECT run, group_id, seq, owner, rank, NULL, 'never called'
    FROM lines
    INNER JOIN _dump_members USING (run, group_id)
    WHERE owner = -1 AND seq > coalesce(enqueued_seq, 0)
)

SELECT
    run,
    dense_rank() OVER (PARTITION BY run ORDER BY first_ns DESC, group_id, seq, owner) AS line,
    process_group, seq, rank, role, call, state
FROM lines
INNER JOIN cells USING (run, group_id, seq, owner)
INNER JOIN chosen USING (run, rank)
ORDER BY run, line, rank;
