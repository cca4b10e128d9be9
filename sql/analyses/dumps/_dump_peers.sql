-- summary: `dump_entries` without the lists of sizes and types.
-- scope: rank
WITH places AS (
    SELECT run, group_id, generate_subscripts(ranks, 1) - 1 AS peer_place, unnest(ranks) AS peer
    FROM dump_groups_v1
)

SELECT
    run, rank, trace_id, record_id, process_group, group_id, seq, batch_position, op, backend,
    is_point_to_point AS is_p2p,
    peer, state, created_at_ns, stack_id
FROM _dump_calls
LEFT JOIN places USING (run, group_id, peer_place);
