-- summary: Gloo's unfinished sends and receives that do not hold their rank. They finish only in a
--   wait, so one may be unfinished just because the rank has not asked for it.
-- scope: run
-- requires: rows of _dump_usage WHERE is_gloo AND has_p2p
-- grain: run, trace_id, record_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The dump.
-- column: record_id BIGINT Order within the process.
WITH calls AS MATERIALIZED (
    SELECT run, rank, trace_id, record_id, group_id, op, peer, is_p2p, state = 'completed' AS is_finished
    FROM _dump_peers
    WHERE backend = 'gloo'
),

kinds AS MATERIALIZED (
    SELECT
        run, rank, trace_id, group_id, op, peer, is_p2p,
        count(*) AS made,
        count(*) FILTER (is_finished) AS finished,
        min(record_id) FILTER (NOT is_finished) AS first_open_id,
        max(record_id) FILTER (NOT is_finished) AS last_open_id,
        -- What began before this has seen the call come round again.
        (max(record_id, 2) FILTER (is_finished))[2] AS round_id,
        trace_id IN (SELECT trace_id FROM _whole_dumps) AS is_whole
    FROM calls
    GROUP BY ALL
),

ranks AS (
    SELECT trace_id, max(round_id) AS any_round_id, max(last_open_id) FILTER (NOT is_p2p) AS collective_id
    FROM kinds
    GROUP BY trace_id
),

open_kinds AS (
    SELECT own.*, own.made - other.made AS unmatched, own.made - other.finished AS undelivered
    FROM kinds AS own
    LEFT JOIN kinds AS other
        ON own.run = other.run AND own.group_id = other.group_id AND own.peer = other.rank AND own.rank = other.peer
        AND own.op <> other.op AND own.is_whole AND other.is_whole
    WHERE own.is_p2p
),

judged AS (
    SELECT
        c.run, c.trace_id, c.record_id, collective_id,
        row_number() OVER (PARTITION BY c.trace_id, c.group_id, c.op, c.peer ORDER BY c.record_id DESC) AS from_last,
        (from_last > unmatched) IS true AS has_counterpart,
        (
            c.record_id < collective_id OR from_last > undelivered
            -- The rank's loop goes round without it. But a receive from a known peer may be posted long before its wait.
            OR (c.op = 'send' OR c.peer IS NULL) AND if(finished > 0, c.record_id < round_id, first_open_id < any_round_id)
        ) IS true AS is_over
    FROM calls AS c
    INNER JOIN open_kinds AS k
        ON c.trace_id = k.trace_id AND c.group_id = k.group_id AND c.op = k.op AND c.peer IS NOT DISTINCT FROM k.peer
    INNER JOIN ranks AS r ON c.trace_id = r.trace_id
    WHERE NOT is_finished
)

SELECT run, trace_id, record_id
FROM judged
-- Two sides that are both unfinished may differ in their tag, or have lost their link, unless another call holds the rank.
QUALIFY is_over OR has_counterpart AND (
    collective_id IS NOT NULL OR bool_or(NOT (is_over OR has_counterpart)) OVER (PARTITION BY trace_id)
);
