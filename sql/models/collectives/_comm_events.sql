-- summary: Communication kernels and gloo calls, with all that the trace says of each.
-- scope: rank
-- requires: rows of _activities WHERE kind = 'comm'
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`; see `_comm_calls`.
-- column: name VARCHAR Name as recorded.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: step BIGINT Step number; NULL outside every step.
-- column: lane BIGINT A number for the stream or worker thread.
-- column: stream BIGINT Stream.
-- column: is_on_host BOOLEAN Whether it is a gloo call.
-- column: is_background BOOLEAN Whether a thread beside the job's own made that call, as a checkpoint's does.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: process_group VARCHAR The group's name.
-- column: is_group_unknown BOOLEAN Whether the trace names no group, and the rank has several.
-- column: group_size INTEGER Members.
-- column: first_member INTEGER The lowest rank of its group.
-- column: is_group_stated BOOLEAN Whether the event names its group.
-- column: seq BIGINT Sequence number.
-- column: is_launched BOOLEAN Whether its launch was recorded.
-- column: stated_peer INTEGER The peer, where the trace names it.
-- column: peer INTEGER The other rank of a send or receive.
-- column: peer_place INTEGER Its place in the group, where the call gives that.
-- column: needs_shapes BOOLEAN Whether it is a send or receive whose peer only `record_shapes=True` would have recorded.
-- column: tag INTEGER The tag of a send or receive over gloo. NCCL ignores tags.
-- column: size_bytes BIGINT The whole buffer.
-- column: received_bytes BIGINT What an all-to-all brings to this member.
-- column: activity_id BIGINT The kernel or gloo span, which the calls of a batch share.
-- column: place BIGINT Its place in its batch, from 1.
-- column: is_library BOOLEAN Whether it is a library's own kernel.
-- column: fused_id BIGINT Shared by the sends and receives of one launch.
WITH comm AS MATERIALIZED (FROM _comm_calls),

-- The kernel's own arguments, its operator's, and those of the `nccl:all_reduce` label between.
related AS (
    SELECT trace_id, event_id, name, args
    FROM events
    SEMI JOIN (
        SELECT trace_id, unnest([activity_id, record_id, label_id, request_id]) AS event_id FROM comm
    ) USING (trace_id, event_id)
),

described AS (
    SELECT
        comm.*,
        json_transform(
            if(contains(own.args, '"Collective name"') AND NOT is_batched, own.args, coalesce(op.args, '{}')),
            '{"Collective name": "VARCHAR", "Process Group Name": "VARCHAR",
              "Process Group Ranks": "VARCHAR", "Group size": "INTEGER", "Seq": "BIGINT",
              "In msg nelems": "BIGINT", "Out msg nelems": "BIGINT", "dtype": "VARCHAR",
              "Src Rank": "INTEGER", "Dst Rank": "INTEGER", "Message bytes": "BIGINT"}'
        ) AS facts,
        CASE
            WHEN comm.is_on_host THEN own
            WHEN _is_comm_label(label.name) THEN label
        END AS shaped,
        json_transform(shaped['args'], '{"Input Dims": "BIGINT[][]", "Input type": "VARCHAR[]"}')
            AS inputs,
        coalesce(_labelled_peer(label.name), _labelled_peer(own.args ->> 'Collective name'), CASE
            WHEN _is_comm_request(request.name) AND NOT contains(request.name, 'any_source')
                THEN try_cast(request.args ->> '$."Concrete Inputs"[2]' AS INTEGER)
        END, CASE
            -- PyTorch 2.16 lists no members, and gives the peer's place as the rank.
            WHEN facts['Collective name'] IN ('send', 'recv') AND facts['Process Group Ranks'] = '[]'
                THEN try_cast(op.args ->> 'Rank' AS INTEGER)
        END) AS peer_place,
        if(shares_record, request.name, facts['Collective name']) AS called,
        if(shares_record, _elements(try_cast(request.args -> '$."Input Dims"[0]' AS BIGINT[][])), NULL) AS own_elements,
        if(comm.is_on_host, try_cast(request.args ->> '$."Concrete Inputs"[3]' AS INTEGER), NULL) AS tag
    FROM comm
    INNER JOIN related AS own ON comm.trace_id = own.trace_id AND comm.activity_id = own.event_id
    LEFT JOIN related AS op ON comm.trace_id = op.trace_id AND comm.record_id = op.event_id
    LEFT JOIN related AS label ON comm.trace_id = label.trace_id AND comm.label_id = label.event_id
    LEFT JOIN related AS request ON comm.trace_id = request.trace_id AND comm.request_id = request.event_id
),

named AS (
    SELECT DISTINCT
        name AS written,
        coalesce(_library_operation(name), _operation(name)) AS op,
        _is_library_kernel(name) AS is_library
    FROM (SELECT DISTINCT unnest([name, shaped.name, called]) AS name FROM described)
),

memberships AS (
    -- Engines make several groups of the same ranks.
    SELECT
        trace_id,
        count(DISTINCT coalesce(ranks::VARCHAR, process_group)) FILTER (group_size > 1) AS groups,
        arg_min(process_group, (group_size < 2, process_group)) AS only_group
    FROM process_groups_v1
    GROUP BY trace_id
),

read AS (
    SELECT
        d.*,
        coalesce(by_facts.op, by_label.op, by_name.op, 'other') AS operation,
        coalesce(by_name.is_library, false) AS is_library,
        coalesce(facts."Process Group Name", if(m.groups = 1, m.only_group, NULL)) AS process_group,
        facts."Process Group Name" IS NULL AND coalesce(m.groups > 1, false) AS is_group_unknown
    FROM described AS d
    LEFT JOIN named AS by_facts ON d.called = by_facts.written
    LEFT JOIN named AS by_label ON d.shaped.name = by_label.written
    LEFT JOIN named AS by_name ON d.name = by_name.written
    LEFT JOIN memberships AS m USING (trace_id)
),

grouped AS (
    SELECT
        read.*,
        coalesce(g.ranks, nullif(_rank_list(facts."Process Group Ranks"), [])) AS members,
        coalesce(_group_size(facts."Group size"), g.group_size) AS group_size,
        _element_bytes(coalesce(facts.dtype, inputs."Input type"[1])) AS element_bytes,
        coalesce(facts."In msg nelems", _elements(inputs."Input Dims")) AS elements_in
    FROM read
    LEFT JOIN process_groups_v1 AS g USING (trace_id, process_group)
),

-- Materialized, so that the window below does not sort the parsed arguments too.
calls AS MATERIALIZED (
    SELECT
        run, rank, trace_id, event_id, name, start_ns, end_ns, step, lane, stream, is_on_host, is_background,
        operation AS op, process_group, is_group_unknown, group_size,
        -- Split groups can share a name, but not a first member.
        members[1] AS first_member,
        facts."Process Group Name" IS NOT NULL AS is_group_stated,
        facts.Seq AS seq,
        launch_id IS NOT NULL AS is_launched,
        CASE operation
            WHEN 'send' THEN facts."Dst Rank"
            WHEN 'recv' THEN facts."Src Rank"
        END AS stated_peer,
        coalesce(stated_peer, CASE
            -- Older PyTorch names no peer, but a group of two leaves no choice.
            WHEN operation IN ('send', 'recv') AND group_size = 2 AND list_contains(members, rank)
                THEN list_filter(members, lambda member: member <> rank)[1]
            WHEN operation IN ('send', 'recv') AND NOT is_group_unknown AND peer_place >= 0
                THEN coalesce(members[peer_place + 1], if(is_on_host, peer_place, NULL))
        END) AS peer,
        peer_place,
        operation IN ('send', 'recv') AND (is_on_host OR (shares_record AND peer IS NULL)) AND peer_place IS NULL AS needs_shapes,
        if(operation IN ('send', 'recv'), tag, NULL) AS tag,
        -- The whole buffer, as nccl-tests counts it.
        coalesce(facts."Message bytes", element_bytes * CASE
            -- The record has the sums of the whole batch.
            WHEN shares_record THEN coalesce(own_elements, if(operation = 'send', facts."In msg nelems", facts."Out msg nelems") // like_calls)
            WHEN operation IN ('all_gather', 'gather') THEN coalesce(facts."Out msg nelems", elements_in * group_size)
            WHEN operation = 'recv' THEN greatest(facts."Out msg nelems", elements_in)
            ELSE elements_in
        END) AS size_bytes,
        if(operation = 'all_to_all', element_bytes * facts."Out msg nelems", NULL) AS received_bytes,
        activity_id, place, is_library
    FROM grouped
)

SELECT
    -- They pair in order, which a part of them does not show.
    * EXCLUDE (is_partly_known) REPLACE (if(is_partly_known, NULL, peer) AS peer, needs_shapes OR is_partly_known AS needs_shapes),
    -- A send and a receive in one launch end together, whichever was held up.
    if(
        op IN ('send', 'recv'),
        min(event_id) OVER (PARTITION BY trace_id, start_ns, end_ns, op IN ('send', 'recv')),
        event_id
    ) AS fused_id
FROM (
    SELECT *, op IN ('send', 'recv') AND bool_or(needs_shapes AND NOT is_on_host) OVER (PARTITION BY trace_id, process_group) AS is_partly_known
    FROM calls
);
