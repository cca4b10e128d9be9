-- summary: Which communication events of different ranks are one collective, or one pair.
-- scope: run
-- requires: rows of _comm_channels WHERE trace_id <> reference_id
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: capture INTEGER Capture.
-- column: is_p2p BOOLEAN Whether it is a send or receive.
-- column: inferred_group VARCHAR The group that timing suggests.
-- column: inferred_size INTEGER That group's size.
-- column: members_seen BIGINT Members that were traced and matched.
-- column: matched_by VARCHAR As in `collectives`.
-- column: collective_id BIGINT Shared by the members.
WITH shifted AS (
    SELECT
        c.* REPLACE (c.start_ns - s.shift_ns AS start_ns, c.end_ns - s.shift_ns AS end_ns),
        s.is_in_order, s.shift_ns,
        _overlap_leeway_ns(c.is_on_host) AS leeway_ns
    FROM _comm_channels AS c
    INNER JOIN _channel_shifts AS s USING (channel, trace_id)
    WHERE s.shift_ns IS NOT NULL
),

reference AS (FROM shifted WHERE trace_id = reference_id),

by_order AS (
    SELECT own.*, own.nth AS slot, 'order' AS matched_by
    FROM shifted AS own
    INNER JOIN reference AS r USING (channel, nth)
    WHERE own.is_in_order AND (
        own.is_group_unknown OR NOT _is_rendezvous(own.op)
        OR greatest(own.start_ns, r.start_ns) <= least(own.end_ns, r.end_ns) + own.leeway_ns
    )
),

-- Each of the reference's events owns the time that is nearer to its end than to another's.
reaches AS (
    SELECT
        *,
        coalesce(
            end_ns - (end_ns - lag(end_ns) OVER (PARTITION BY channel, signature ORDER BY end_ns)) // 2,
            -4611686018427387904
        ) AS from_ns
    FROM reference
),

by_timing AS (
    SELECT own.*, r.nth AS slot, 'timing' AS matched_by
    FROM (FROM shifted WHERE NOT is_in_order) AS own
    ASOF INNER JOIN reaches AS r
        ON own.channel = r.channel AND own.signature = r.signature AND own.end_ns >= r.from_ns
    WHERE greatest(own.start_ns, r.start_ns) <= least(own.end_ns, r.end_ns) + own.leeway_ns // 5
    QUALIFY row_number() OVER (
        PARTITION BY own.channel, own.trace_id, r.nth ORDER BY abs(own.end_ns - r.end_ns), own.nth
    ) = 1
),

slots AS (
    SELECT * FROM by_order
    UNION ALL BY NAME
    SELECT * FROM by_timing
    UNION ALL BY NAME
    SELECT *, nth AS slot, 'seq' AS matched_by FROM _comm_channels WHERE seq_number IS NOT NULL
),

-- Calls at one place in different steps are taken to come from one line of the program.
sites AS (
    SELECT
        channel, nth AS slot,
        hash(signature, if(launch_step IS NULL, -nth, row_number() OVER (PARTITION BY channel, launch_step ORDER BY nth)))
            AS site
    FROM reference
    WHERE is_group_unknown
),

-- Where no event names its group, one is possible if nobody in it ends before the last arrives.
trials AS (
    SELECT
        s.trace_id, s.event_id, s.channel, s.slot, site, g.process_group, g.group_size,
        count(*) OVER tried AS seen,
        bit_xor(hash(s.rank)) OVER tried AS members,
        g.ranks[2] - g.ranks[1] AS stride,
        min(t.host) OVER tried = max(t.host) OVER tried AS is_one_host,
        if(
            is_one_host,
            max(s.end_ns + s.shift_ns) OVER tried - min(s.end_ns + s.shift_ns) OVER tried,
            max(s.end_ns) OVER tried - min(s.end_ns) OVER tried
        ) AS end_spread_ns,
        if(
            is_one_host,
            max(s.start_ns + s.shift_ns) OVER tried <= min(s.end_ns + s.shift_ns) OVER tried,
            max(s.start_ns) OVER tried <= min(s.end_ns) OVER tried + s.leeway_ns // 5
        ) AS is_possible
    FROM slots AS s
    INNER JOIN process_groups_v1 AS g USING (trace_id)
    INNER JOIN traces_v1 AS t USING (trace_id)
    LEFT JOIN sites USING (channel, slot)
    WHERE s.is_group_unknown AND g.group_size > 1
    WINDOW tried AS (PARTITION BY s.channel, s.slot, g.process_group)
),

possible AS (
    SELECT *, min(members) OVER choices = max(members) OVER choices AS is_only_choice
    FROM (
        SELECT
            *,
            avg(is_possible::INTEGER) OVER (PARTITION BY channel, site, process_group) >= 0.8 AS is_usual,
            -- Over all groups along one dimension of the mesh, so that every rank chooses the same one.
            avg(end_spread_ns) OVER (PARTITION BY channel, site, group_size, stride) AS usual_spread_ns
        FROM trials
        WHERE seen > 1
    )
    WHERE is_possible
    WINDOW choices AS (PARTITION BY trace_id, event_id, is_usual)
),

-- Ranks that wait, each in a group of its own, overlap too. So a group must fit in the other steps,
-- and of equal ones that counts without which some member would have none, or else that whose members end closest together.
inferred AS (
    SELECT DISTINCT ON (trace_id, event_id) trace_id, event_id, process_group, group_size
    FROM possible
    ORDER BY
        trace_id, event_id, is_usual DESC, group_size DESC,
        bool_or(is_only_choice) OVER (PARTITION BY channel, slot, process_group) DESC, usual_spread_ns, stride, process_group
),

members AS (
    SELECT
        s.run, s.rank, s.trace_id, s.event_id, s.capture, s.is_p2p,
        i.process_group AS inferred_group,
        i.group_size AS inferred_size,
        count(*) OVER one AS members_seen,
        CASE
            WHEN s.is_group_unknown AND s.matched_by <> 'seq' THEN 'inferred_group'
            ELSE max(s.matched_by) OVER one
        END AS matched_by,
        -- Numbered in time by the lowest rank's own clock.
        min(s.rank) OVER one AS first_rank,
        arg_min(s.end_ns + coalesce(s.shift_ns, 0), s.rank) OVER one AS first_end_ns,
        arg_min(s.event_id, s.rank) OVER one AS first_event_id
    FROM slots AS s
    LEFT JOIN inferred AS i USING (trace_id, event_id)
    WHERE NOT s.is_group_unknown OR i.process_group IS NOT NULL OR s.is_p2p OR s.matched_by = 'seq'
    WINDOW one AS (PARTITION BY s.channel, s.seq_number, s.slot, i.process_group)
)

SELECT
    * EXCLUDE (first_rank, first_end_ns, first_event_id),
    dense_rank() OVER (
        PARTITION BY run ORDER BY capture, first_end_ns, first_rank, first_event_id
    ) - 1 AS collective_id
FROM members
WHERE members_seen > 1;
