-- summary: How far each dump's rank has got in each group, by its entries and its counters.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, trace_id, process_group
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: process_group VARCHAR The group's name.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: list_id VARCHAR A number for the list of members.
-- column: description VARCHAR Such as `default_pg`.
-- column: entries BIGINT Number of entries.
-- column: has_p2p BOOLEAN Whether it has sends or receives.
-- column: is_mixed BOOLEAN As in `_dump_usage`, on any rank.
-- column: is_hooked BOOLEAN As in `_dump_usage`, for any group of the dump.
-- column: may_have_batches BOOLEAN Whether its numbers repeat or skip.
-- column: first_seq BIGINT The first collective's number.
-- column: timeout_ns BIGINT The group's time-out.
-- column: enqueued_seq BIGINT The last collective enqueued.
-- column: done_seq BIGINT The last collective completed.
-- column: done_p2p_seq BIGINT The last send or receive completed.
WITH configured AS (
    SELECT run, list_id, description, unnest(holders, recursive := true) FROM _dump_configs
),

known AS (
    SELECT
        run, rank, trace_id, process_group,
        u.* EXCLUDE (run, rank, trace_id, process_group, description),
        coalesce(u.description, c.description) AS description,
        c.list_id,
        s.last_enqueued,
        s.last_completed
    FROM _dump_usage AS u
    FULL JOIN (FROM configured WHERE process_group <> '') AS c
        USING (run, rank, trace_id, process_group)
    LEFT JOIN (FROM dump_status_v1 ANTI JOIN _unjudged_groups USING (trace_id, local_group_id)) AS s
        USING (run, rank, trace_id, process_group)
),

-- A rank can leave out a group that its peers list.
borrowed AS (
    SELECT k.trace_id, k.process_group, min(c.list_id) AS list_id
    FROM (FROM known WHERE list_id IS NULL) AS k
    INNER JOIN (SELECT DISTINCT run, process_group, list_id FROM configured) AS c
        USING (run, process_group)
    INNER JOIN _dump_configs AS l ON c.run = l.run AND c.list_id = l.list_id
    WHERE list_contains(l.ranks, k.rank)
    GROUP BY ALL
),

-- Split groups and replicas can share a name, so members are part of a group's identity.
identified AS (
    SELECT
        known.* REPLACE (
            coalesce(known.list_id, borrowed.list_id) AS list_id,
            coalesce(bool_or(is_hooked) OVER (PARTITION BY trace_id), false) AS is_hooked
        ),
        coalesce(process_group, '?')
        || coalesce('/' || coalesce(known.list_id, borrowed.list_id), '') AS group_id
    FROM known
    LEFT JOIN borrowed USING (trace_id, process_group)
),

judged AS (
    SELECT
        * REPLACE (coalesce(bool_or(is_mixed) OVER members, false) AS is_mixed),
        -- Counters count collectives where nobody is seen to send or receive, or where they
        -- agree with the entries.
        NOT coalesce(bool_or(is_gloo OR is_hooked) OVER members, false) AND CASE
            WHEN has_p2p THEN last_enqueued = last_seq AND last_enqueued <> last_p2p_seq
            -- An active-only dump keeps the members of finished batches, but no later call.
            WHEN may_have_batches THEN last_enqueued >= last_seq
            WHEN entries > 0 THEN last_enqueued = last_seq
            ELSE NOT coalesce(bool_or(has_p2p) OVER members, false)
                OR last_enqueued <= max(last_seq) OVER members
        END AS counts_collectives
    FROM identified
    WINDOW members AS (PARTITION BY run, group_id)
)

SELECT
    run, rank, trace_id, process_group, group_id, list_id, description, entries, has_p2p,
    is_mixed, is_hooked, may_have_batches, first_seq, timeout_ns,
    if(is_mixed, NULL, greatest(last_seq, if(counts_collectives, last_enqueued, NULL))) AS enqueued_seq,
    if(is_mixed, NULL, greatest(
        last_done_seq,
        if(counts_collectives AND last_completed <= last_enqueued, last_completed, NULL)
    )) AS done_seq,
    CASE
        WHEN has_p2p AND NOT is_hooked AND last_enqueued = last_p2p_seq AND last_completed <= last_enqueued
            THEN last_completed
    END AS done_p2p_seq
FROM judged;
