-- summary: The call at which each blocked rank stands, by its dump or else by its log.
-- scope: run
-- requires: dump or log
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: process_group VARCHAR The group's name.
-- column: seq BIGINT Sequence number.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: is_p2p BOOLEAN Whether it is a send or receive.
-- column: peer INTEGER The other rank of a send or receive.
-- column: state VARCHAR `scheduled`, `started` or `completed`.
-- column: stack_id VARCHAR The row in `dump_stacks`.
-- column: created_at_ns BIGINT When the host enqueued it.
-- column: is_inside_call BOOLEAN Whether its host never returned from the library's call.
-- column: is_on_host BOOLEAN Whether its library retires a call that failed like one that finished.
-- column: call VARCHAR The call in words.
-- column: rank_node VARCHAR The rank's node in the wait-for graph.
-- column: call_node VARCHAR The call's node in the wait-for graph.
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
