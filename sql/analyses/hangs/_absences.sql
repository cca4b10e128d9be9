-- summary: For each call at which ranks stand, what every other party to it is doing.
-- scope: run
-- requires: dump or log
-- stored: yes
-- grain: run, call_node, rank, standing
-- column: run VARCHAR Run name.
-- column: call_node VARCHAR The call's node in the wait-for graph.
-- column: rank INTEGER Global rank.
-- column: standing VARCHAR `arrived`, `not_started`, `queued`, `not_arrived`, `finished` or `no_dump`.
WITH calls AS (
    SELECT
        run, call_node, group_id, seq,
        bool_or(state = 'started') AS has_started,
        bool_or(NOT is_inside_call) AS has_returned,
        bool_or(is_on_host) AS is_on_host
    FROM _blocks
    WHERE NOT is_p2p
    GROUP BY ALL
),

collectives AS (
    SELECT
        c.run, c.call_node, m.rank,
        CASE
            WHEN NOT m.is_seen THEN 'no_dump'
            WHEN late.group_id = m.group_id THEN 'not_arrived'
            -- Its calls in other groups came as late.
            WHEN late.rank IS NOT NULL AND NOT c.is_on_host AND m.enqueued_seq >= c.seq THEN 'queued'
            -- While it connects, NCCL holds the host until a neighbour comes, which may be unseen.
            WHEN b.call_node = c.call_node AND b.is_inside_call AND c.has_returned
                AND bool_and(m.is_seen) OVER (PARTITION BY c.run, c.call_node) THEN 'not_started'
            WHEN b.call_node = c.call_node
                THEN if(c.has_started AND b.state = 'scheduled', 'not_started', 'arrived')
            -- It may have left with an error, so this is no sign that those who remain are at fault.
            WHEN m.done_seq >= c.seq THEN if(c.is_on_host, 'arrived', 'finished')
            -- Enqueued, and its rank has nothing unfinished: an active-only dump dropped it.
            WHEN m.enqueued_seq >= c.seq THEN if(b.rank IS NULL, 'finished', 'queued')
            ELSE 'not_arrived'
        END AS standing
    FROM calls AS c
    INNER JOIN _members AS m USING (run, group_id)
    LEFT JOIN _blocks AS b ON m.run = b.run AND m.rank = b.rank
    LEFT JOIN _late_entries AS late ON m.run = late.run AND m.rank = late.rank
),

-- Where members had to be inferred, any rank that is not seen may be one. Logs show no member that
-- is not waiting. A few such ranks lead to the same verdict as thousands.
strangers AS (
    SELECT run, rank, if(is_seen, 'not_arrived', 'no_dump') AS standing
    FROM _parties
    WHERE NOT is_seen OR (has_only_logs AND NOT is_waiting)
    QUALIFY NOT has_only_logs OR row_number() OVER (PARTITION BY run ORDER BY NOT is_seen, rank) <= 64
),

unseen AS (
    SELECT run, call_node, rank, standing
    FROM calls
    SEMI JOIN (FROM _groups WHERE members_from = 'inferred') USING (run, group_id)
    INNER JOIN strangers USING (run)
    ANTI JOIN (FROM collectives WHERE standing <> 'arrived') USING (run, call_node)
),

pairs AS (
    SELECT
        p.run, 'p2p ' || p.rank AS call_node, p.peer AS rank,
        CASE
            WHEN d.status IS DISTINCT FROM 'present' THEN 'no_dump'
            WHEN is_peer_finished THEN 'finished'
            WHEN is_peer_blocking THEN 'arrived'
            WHEN is_peer_blocking IS NOT NULL THEN 'queued'
            ELSE 'not_arrived'
        END AS standing
    FROM _dump_pairs AS p
    LEFT JOIN dumps_v1 AS d ON p.run = d.run AND p.peer = d.rank
    WHERE is_blocking AND p.peer IS NOT NULL
),

-- A receive from any rank waits for those that are free to send, or else for all.
anyone AS (
    SELECT b.run, b.call_node, m.rank, if(m.is_seen, 'not_arrived', 'no_dump') AS standing
    FROM (FROM _blocks WHERE _receives_from_anyone(op, is_p2p, peer, is_on_host)) AS b
    INNER JOIN _members AS m USING (run, group_id)
    LEFT JOIN _blocks AS busy ON m.run = busy.run AND m.rank = busy.rank
    WHERE m.rank <> b.rank
    QUALIFY busy.rank IS NULL OR bool_and(busy.rank IS NOT NULL) OVER (PARTITION BY b.run, b.call_node)
),

-- A send or receive that is still queued, though every peer's counterpart runs.
unstarted AS (
    SELECT own.run, own.call_node, own.rank, 'not_started' AS standing
    FROM _blocks AS own
    INNER JOIN pairs AS p USING (run, call_node)
    LEFT JOIN _blocks AS peer ON p.run = peer.run AND p.rank = peer.rank
    WHERE own.state = 'scheduled'
    GROUP BY own.run, own.call_node, own.rank
    HAVING bool_and(p.standing = 'finished' OR (p.standing = 'arrived' AND peer.state = 'started'))
        AND bool_or(peer.state = 'started')
)

FROM collectives UNION FROM unseen UNION FROM pairs UNION FROM anyone UNION FROM unstarted;
