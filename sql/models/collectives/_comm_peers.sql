-- summary: The other rank of each send and receive. Gloo gives only its place in a group that it does not
--   name. That is inferred to be the group in which most of a rank's calls have their counterpart.
--   Unless that settles every call, none is inferred: half a pipeline would pass for the whole.
-- scope: run
-- requires: rows of _comm_events WHERE op IN ('send', 'recv')
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: peer INTEGER The other rank.
WITH transfers AS MATERIALIZED (FROM _comm_events WHERE op IN ('send', 'recv')),

calls AS MATERIALIZED (
    SELECT DISTINCT run, rank, op, peer_place, peer IS NULL AND (is_group_unknown OR process_group IS NULL) AS is_open
    FROM transfers
    WHERE peer_place >= 0
),

tried AS MATERIALIZED (
    SELECT DISTINCT
        c.*, process_group, ranks[peer_place + 1] AS peer, list_position(ranks, rank) - 1 AS own_place
    FROM calls AS c
    INNER JOIN process_groups_v1 USING (run, rank)
    WHERE is_open
    UNION ALL
    -- Where no group is recorded, as by Nsight, it may be that of all ranks.
    SELECT *, NULL, peer_place, rank FROM calls ANTI JOIN process_groups_v1 USING (run, rank) WHERE is_open
),

confirmed AS (
    SELECT t.*, count(*) OVER (PARTITION BY t.run, t.rank, process_group) AS explained
    FROM tried AS t
    SEMI JOIN calls AS other
        ON t.run = other.run AND t.peer = other.rank AND t.own_place = other.peer_place
        AND other.op = if(t.op = 'send', 'recv', 'send')
    WHERE t.peer <> t.rank
),

settled AS MATERIALIZED (
    SELECT run, rank, op, peer_place, min(peer) AS inferred_peer
    FROM (FROM confirmed QUALIFY explained = max(explained) OVER (PARTITION BY run, rank, op, peer_place))
    GROUP BY ALL
    HAVING min(peer) = max(peer)
),

inferred AS (FROM settled ANTI JOIN (FROM calls ANTI JOIN settled USING (run, rank, op, peer_place) WHERE is_open) USING (run))

SELECT run, trace_id, event_id, coalesce(t.peer, inferred_peer) AS peer
FROM transfers AS t
LEFT JOIN inferred USING (run, rank, op, peer_place)
WHERE coalesce(t.peer, inferred_peer) IS NOT NULL;
