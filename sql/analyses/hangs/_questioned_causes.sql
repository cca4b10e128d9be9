-- summary: `_wait_causes`, merged by call, with what the dumps hold against each: ranks whose dump is
--   `outrun` or `overwritten`, `unlisted` members that may be absent, the `next_rank` of a job that is larger than its
--   dumps, and for ranks that never arrived or stalled an `excuse` with the other ranks that it brings under suspicion.
--   Each row also says who in the job waits, is idle or is unseen.
-- scope: run
-- requires: dump or log
WITH merged AS (
    SELECT
        run, verdict, call, group_id, process_group, seq, op, stack_id, waiting_ranks,
        created_at_ns,
        min(dead_end) AS dead_end,
        _sorted_set(flatten(list(ranks))) AS ranks,
        _sorted_set(flatten(list(breakers))) AS breakers,
        _sorted_set(flatten(list(upstream_ranks))) AS upstream_ranks,
        min(chain) AS chain
    FROM _wait_causes
    GROUP BY ALL
),

-- A rank that waits in such a group itself is no absent member of another.
unlisted AS (
    SELECT run, dead_end, list(rank ORDER BY rank) AS ranks
    FROM (
        SELECT run, dead_end, unnest(unlisted_ranks) AS rank
        FROM merged
        INNER JOIN _unlisted_members USING (run, group_id)
        WHERE verdict = 'all_arrived'
    )
    ANTI JOIN (FROM _blocks SEMI JOIN _unlisted_members USING (run, group_id)) USING (run, rank)
    GROUP BY ALL
),

unconfirmed AS (
    SELECT run, dead_end, _sorted_set(flatten(list(unlisted_ranks))) AS ranks
    FROM (SELECT run, dead_end, unnest(ranks) AS rank FROM merged WHERE verdict = 'missing_rank')
    INNER JOIN _unconfirmed_exits USING (run, rank)
    GROUP BY ALL
),

-- A ring hands its results on from rank to rank, so one that dies in a call can leave only its neighbour there.
lost_members AS (
    SELECT w.run, dead_end, _sorted_set(list(a.rank)) AS ranks
    FROM _wait_causes AS w
    INNER JOIN _absences AS a ON w.run = a.run AND w.node = a.call_node
    WHERE verdict = 'stalled_device' AND standing = 'no_dump'
        AND (w.run, w.node) NOT IN (SELECT run, call_node FROM _absences WHERE standing = 'not_started')
    GROUP BY ALL
),

cut_off AS (
    SELECT run, dead_end, list(rank ORDER BY rank) AS ranks
    FROM (SELECT run, dead_end, unnest(ranks) AS rank FROM merged)
    SEMI JOIN (FROM _log_waits WHERE is_transfer) USING (run, rank)
    GROUP BY ALL
),

-- Such a receive needs only one of those that it waits for, and a rank that waits itself may have left out its send.
open_receives AS (
    SELECT w.run, dead_end, any_value(g.ranks) AS members
    FROM _wait_causes AS w
    INNER JOIN _blocks AS b ON w.run = b.run AND w.node = b.call_node
    INNER JOIN _groups AS g ON b.run = g.run AND b.group_id = g.group_id
    WHERE _receives_from_anyone(b.op, b.is_p2p, b.peer, b.is_on_host) AND len(g.ranks) > 2
    GROUP BY ALL
),

-- Over gloo, such a call is also what a job leaves behind that ends with its next receive posted.
gone_on AS (
    SELECT run
    FROM _dump_blocks
    LEFT JOIN (SELECT run, rank, max(record_id) AS finished_id FROM _dump_calls WHERE is_finished GROUP BY ALL) USING (run, rank)
    GROUP BY run
    HAVING bool_and(is_p2p AND is_on_host AND (finished_id > record_id) IS true)
),

parties AS (
    SELECT
        run,
        bool_and(has_only_logs) AS has_only_logs,
        max(rank) + 1 AS size,
        _sorted_set(list(rank) FILTER (NOT is_seen)) AS unseen_ranks,
        _sorted_set(list(rank) FILTER (NOT is_waiting)) AS idle_ranks,
        _sorted_set(list(rank) FILTER (is_waiting)) AS blocked_ranks,
        _sorted_set(list(rank) FILTER (is_waiting AND state IS DISTINCT FROM 'scheduled')) AS running_ranks,
        bool_or(timed.run IS NOT NULL) AS is_timed,
        coalesce(bool_and(is_on_host), false) AS is_over_gloo
    FROM _parties
    LEFT JOIN (SELECT run, rank, state, is_on_host FROM _blocks) USING (run, rank)
    LEFT JOIN _timed_runs AS timed USING (run)
    GROUP BY run
)

SELECT
    c.*,
    r.* EXCLUDE (run, size),
    list_sort(list_intersect(c.ranks, outrun.ranks)) AS outrun,
    list_sort(list_intersect(c.upstream_ranks, overwritten.ranks)) AS overwritten,
    unlisted.ranks AS unlisted,
    CASE
        WHEN c.verdict IN ('missing_rank', 'missing_dump') AND open_receives.members IS NOT NULL THEN {
            ranks: open_receives.members,
            text: 'That call receives from any rank, and the dumps cannot tell whose send it lacks.'
        }
        WHEN c.verdict IN ('missing_rank', 'stalled_device') AND list_has_all(bereft_ranks, c.ranks) THEN {
            ranks: unseen_ranks,
            text: 'But another call is unfinished there, which a rank without a dump may hold up.'
        }
        WHEN c.verdict = 'stalled_device' AND lost_members.ranks IS NOT NULL AND NOT r.has_only_logs THEN {
            ranks: lost_members.ranks,
            text: 'But a member that died in that call would leave the same, and there is no dump of ' || _ranks_text(lost_members.ranks) || '.'
        }
        WHEN c.verdict <> 'missing_rank' OR r.has_only_logs THEN NULL
        WHEN gone_on.run IS NOT NULL THEN {
            ranks: c.waiting_ranks,
            text: 'But ' || _ranks_text(c.waiting_ranks) || ' went on after posting it, so the dumps cannot tell whether it is awaited yet.'
        }
        WHEN cut_off.ranks IS NOT NULL THEN {
            ranks: blocked_ranks,
            text: 'By the logs, ' || _ranks_text(cut_off.ranks) || ' lost a peer in a send or receive. That happens to a rank '
            || 'that waits there for another, and to one that comes too late.'
        }
        -- Where fewer are absent than wait, it is likelier that they skipped that call.
        WHEN len(c.ranks) >= len(c.waiting_ranks) AND others_extra IS NOT NULL THEN {
            ranks: c.waiting_ranks,
            text: others_extra || ' The dumps cannot tell whether every rank was meant to make that call.'
        }
        -- Several stuck at one point are no likelier than one that makes a call too many.
        WHEN len(c.waiting_ranks) = 1 AND len(c.ranks) > 1 + len(unseen_ranks) AND 2 * len(blocked_ranks) <= len(idle_ranks) THEN {
            ranks: c.waiting_ranks,
            text: 'The dumps cannot tell whether they are all stuck, or whether ' || _ranks_text(c.waiting_ranks)
            || ' had more batches or made a call of its own.'
        }
        WHEN len(list_intersect(c.ranks, transferring.ranks)) > 1 THEN {ranks: [], text: 'One of them may wait for another.'}
        WHEN unconfirmed.ranks IS NOT NULL THEN {
            ranks: unseen_ranks || unconfirmed.ranks,
            text: 'The call before may have failed for want of a member that the dumps do not show.'
        }
        WHEN ending IS NOT NULL AND coalesce(_least_seconds_since(c.created_at_ns, ended_s) < _longest_sound_wait_seconds(), true) THEN {
            ranks: [],
            text: 'But no call had timed out when the job was told to stop. That may have been within a minute of the call, '
            || 'in a job that ran well; logs give no time zone: ' || ending || '.'
        }
    END AS excuse,
    -- A call needs two, so with no other member in sight the job is larger than its dumps.
    if(
        c.verdict = 'all_arrived' AND c.seq IS NOT NULL AND len(g.ranks) = 1
        AND (c.run, c.group_id) NOT IN (SELECT run, group_id FROM _unlisted_members)
        AND g.members_from = 'inferred' AND NOT r.has_only_logs AND c.run NOT IN (FROM _sized_runs),
        r.size, NULL
    ) AS next_rank
FROM merged AS c
INNER JOIN parties AS r USING (run)
LEFT JOIN _dispute_histories USING (run, group_id, ranks)
LEFT JOIN _groups AS g USING (run, group_id)
LEFT JOIN (SELECT run, list(rank) AS ranks FROM _outrun_dumps GROUP BY run) AS outrun USING (run)
LEFT JOIN (SELECT run, list(rank) AS ranks FROM _hidden_transfers GROUP BY run) AS transferring USING (run)
LEFT JOIN (SELECT run, list(rank) AS ranks FROM _overwritten_waits GROUP BY run) AS overwritten USING (run)
LEFT JOIN gone_on USING (run)
LEFT JOIN _outside_endings USING (run)
LEFT JOIN _lost_peer_waits USING (run)
LEFT JOIN lost_members USING (run, dead_end)
LEFT JOIN cut_off USING (run, dead_end)
LEFT JOIN open_receives USING (run, dead_end)
LEFT JOIN unlisted USING (run, dead_end)
LEFT JOIN unconfirmed USING (run, dead_end);
