-- summary: Communication that a simulator would replay wrongly from the `.et` files.
-- scope: rank
-- requires: execution
-- grain: run, execution_id, doubt
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: execution_id VARCHAR The execution trace.
-- column: doubt VARCHAR In words.
SELECT DISTINCT
    g.run, g.rank, execution_id,
    if(
        op IN ('send', 'recv', 'send_recv'),
        'Sends or receives whose peer the trace does not give are written as computation. A simulator may wait forever '
        || 'at the other end.',
        'The trace does not name the group of some collectives, so a simulator will run them on all ranks. Set their '
        || 'pg_name if they were of a subgroup.'
    ) AS doubt
FROM _comm_events
INNER JOIN execution_graph_v1 AS g USING (trace_id, event_id)
WHERE place = 1 AND if(op IN ('send', 'recv', 'send_recv'), peer IS NULL, is_group_unknown);
