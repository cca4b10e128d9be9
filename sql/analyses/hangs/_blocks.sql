-- summary: The call at which each blocked rank stands, by its dump or else by its log.
-- scope: run
-- requires: dump or log
SELECT * EXCLUDE (record_id) FROM _dump_blocks
UNION ALL BY NAME
SELECT
    run, rank, group_id, process_group, seq, op, call, call_node,
    false AS is_p2p,
    false AS is_inside_call,
    'rank ' || rank AS rank_node
FROM _log_waits
ANTI JOIN _dump_blocks USING (run, rank)
ANTI JOIN _late_entries USING (run, rank)
-- The rank that others waited for loses its peers too, once it gets there.
WHERE place = 1 AND NOT (is_let_down AND (run, rank) IN (FROM _telling_dumps));
