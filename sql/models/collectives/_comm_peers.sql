-- summary: The other rank of each send and receive. Gloo gives only its place in a group that it does not
--   name. That is inferred to be the group in which most of a rank's calls have their counterpart,
--   and of equal ones a pipeline's. Where a schedule labels both sides, they must be of one hop between stages.
--   Unless that settles every call, none is inferred: half a pipeline would pass for the whole.
-- scope: run
-- requires: rows of _comm_events WHERE op IN ('send', 'recv')
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: peer INTEGER The other rank.
WITH hops AS (
    SELECT trace_id, start_ns, end_ns, hop
    FROM events
    INNER JOIN (
        SELECT DISTINCT category, name, _labelled_hop(name) AS hop FROM _span_names WHERE category = 'user_annotation' AND hop IS NOT NULL
    ) USING (category, name)
),

transfers AS MATERIALIZED (
    SELECT c.*, if(c.is_on_host AND c.start_ns < h.end_ns, h.hop, '') AS hop
    FROM (FROM _comm_events WHERE op IN ('send', 'recv')) AS c
    ASOF LEFT JOIN hops AS h ON c.trace_id = h.trace_id AND c.start_ns >= h.start_ns
),

calls AS MATERIALIZED (
    SELECT DISTINCT run, rank, op, peer_place, hop, peer IS NULL AND (is_group_unknown OR process_group IS NULL) AS is_open
    FROM transfers
    WHERE peer_place >= 0
),

tried AS MATERIALIZED (
    SELECT DISTINCT
        c.*, process_group, ranks[peer_place + 1] AS peer, list_position(ranks, rank) - 1 AS own_place,
        coalesce(_is_pipeline_edge(description), false) AS is_edge
    FROM calls AS c
    INNER JOIN process_groups_v1 USING (run, rank)
    WHERE is_open
    UNION ALL
    -- Where no group is recorded, as by Nsight, it may be that of all ranks.
    SELECT *, NULL, peer_place, rank, false FROM calls ANTI JOIN process_groups_v1 USING (run, rank) WHERE is_open
),

confirmed AS (
    SELECT t.*, count(*) OVER (PARTITION BY t.run, t.rank, process_group) AS explained
    FROM tried AS t
    SEMI JOIN calls AS other
        ON t.run = other.run AND t.peer = other.rank AND t.own_place = other.peer_place
        AND other.op = if(t.op = 'send', 'recv', 'send') AND (t.hop = other.hop OR '' IN (t.hop, other.hop))
    WHERE t.peer <> t.rank
),

settled AS MATERIALIZED (
    SELECT run, rank, op, peer_place, hop, min(peer) AS inferred_peer
    FROM (FROM confirmed QUALIFY rank() OVER (PARTITION BY run, rank, op, peer_place, hop ORDER BY explained DESC, is_edge DESC) = 1)
    GROUP BY ALL
    HAVING min(peer) = max(peer)
),

inferred AS (FROM settled ANTI JOIN (FROM calls ANTI JOIN settled USING (run, rank, op, peer_place, hop) WHERE is_open) USING (run))

SELECT run, trace_id, event_id, coalesce(t.peer, inferred_peer) AS peer
FROM transfers AS t
LEFT JOIN inferred USING (run, rank, op, peer_place, hop)
WHERE coalesce(t.peer, inferred_peer) IS NOT NULL;
