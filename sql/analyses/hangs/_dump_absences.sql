-- summary: For each call at which ranks stand, what every other party to it is doing.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, call_node, rank, standing
-- column: run VARCHAR Run name.
-- column: call_node VARCHAR The call's node in the wait-for graph.
-- column: rank INTEGER Global rank.
-- column: standing VARCHAR `arrived`, `not_started`, `queued`, `not_arrived`, `finished` or `no_dump`.
WITH calls AS (
    SELECT run, call_node, group_id, seq, bool_or(state = 'started') AS has_started
    FROM _dump_blocks
    WHERE NOT is_p2p
    GROUP BY ALL
),

collectives AS (
    SELECT
        c.run, c.call_node, m.rank,
        CASE
            WHEN NOT m.has_dump THEN 'no_dump'
            WHEN b.call_node = c.call_node
                THEN if(c.has_started AND b.state = 'scheduled', 'not_started', 'arrived')
            WHEN m.done_seq >= c.seq THEN 'finished'
            -- Enqueued, and its rank has nothing unfinished: an active-only dump dropped it.
            WHEN m.enqueued_seq >= c.seq THEN if(b.rank IS NULL, 'finished', 'queued')
            ELSE 'not_arrived'
        END AS standing
    FROM calls AS c
    INNER JOIN _dump_members AS m USING (run, group_id)
    LEFT JOIN _dump_blocks AS b ON m.run = b.run AND m.rank = b.rank
),

-- Where members had to be inferred, any rank without a dump may be one.
unseen AS (
    SELECT run, call_node, rank, 'no_dump' AS standing
    FROM calls
    SEMI JOIN (FROM dump_groups_v1 WHERE members_from = 'inferred') USING (run, group_id)
    INNER JOIN (FROM dumps_v1 WHERE status <> 'present') USING (run)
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
)

FROM collectives UNION FROM unseen UNION FROM pairs;
