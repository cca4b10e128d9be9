-- summary: Each send or receive with its counterpart. They pair in order; where a buffer has lost
--   entries the offset is unknown, so only the calls that block their ranks are trusted.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, rank, record_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: record_id BIGINT Order within the process.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: seq BIGINT Sequence number.
-- column: batch_position INTEGER Place in its batch, from 0.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: peer INTEGER The other rank of a send or receive.
-- column: created_at_ns BIGINT When the host enqueued it.
-- column: is_finished BOOLEAN Whether it is known to have completed.
-- column: is_blocking BOOLEAN Whether its rank stands at it.
-- column: elements BIGINT Elements sent or expected.
-- column: dtype VARCHAR Their type.
-- column: is_whole BOOLEAN Whether the dump has lost no entry.
-- column: is_counted BOOLEAN Whether both sides are whole, so that they pair by count.
-- column: nth BIGINT Its place in the sequence, from 1.
-- column: is_peer_finished BOOLEAN Whether its counterpart completed; NULL without one.
-- column: is_peer_blocking BOOLEAN Whether the peer stands at its counterpart.
-- column: peer_elements BIGINT The counterpart's elements.
-- column: peer_dtype VARCHAR Their type.
WITH calls AS (
    SELECT
        e.run, e.rank, e.record_id, e.group_id, e.seq, e.batch_position, e.op, e.peer,
        e.created_at_ns,
        e.state = 'completed' AS is_finished,
        (e.seq = b.seq) IS true AS is_blocking,
        -- Over gloo, later calls with another tag can overtake the one that blocks.
        (b.is_on_host AND NOT is_finished) IS true AS pairs_last,
        _elements(if(len(input_sizes) > 0, input_sizes, output_sizes)) AS elements,
        coalesce(input_dtypes[1], output_dtypes[1]) AS dtype,
        e.trace_id IN (SELECT trace_id FROM _whole_dumps) AS is_whole
    FROM dump_entries_v1 AS e
    LEFT JOIN _dump_blocks AS b
        ON e.run = b.run AND e.rank = b.rank AND e.group_id = b.group_id
        AND b.is_p2p AND e.record_id >= b.record_id
    WHERE e.op IN ('send', 'recv')
),

whole_ranks AS (SELECT DISTINCT run, rank FROM calls WHERE is_whole),

numbered AS (
    SELECT
        calls.* EXCLUDE (pairs_last),
        calls.is_whole AND other.rank IS NOT NULL AS is_counted,
        row_number() OVER (
            PARTITION BY calls.run, group_id, calls.rank, peer, op ORDER BY pairs_last, record_id
        ) AS nth
    FROM calls
    LEFT JOIN whole_ranks AS other ON calls.run = other.run AND calls.peer = other.rank
    WHERE is_counted OR is_blocking
)

SELECT
    own.*,
    other.is_finished AS is_peer_finished,
    other.is_blocking AS is_peer_blocking,
    other.elements AS peer_elements,
    other.dtype AS peer_dtype
FROM numbered AS own
LEFT JOIN numbered AS other
    ON own.run = other.run AND own.group_id = other.group_id AND own.nth = other.nth
    AND own.peer = other.rank AND own.rank = other.peer
    AND other.op = if(own.op = 'send', 'recv', 'send');
