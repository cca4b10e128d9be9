-- summary: Communication kernels and gloo calls, with all that the trace says of each.
-- scope: rank
-- requires: rows of _activities WHERE kind = 'comm'
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: name VARCHAR Name as recorded.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: step BIGINT Step number; NULL outside every step.
-- column: lane BIGINT A number for the stream or worker thread.
-- column: stream BIGINT Stream.
-- column: is_on_host BOOLEAN Whether it is a gloo call.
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
-- column: size_bytes BIGINT The whole buffer.
-- column: fused_id BIGINT Shared by the sends and receives of one launch.
WITH comm AS (
    SELECT a.*, launch.parent_id, context.op_id
    FROM _activities AS a
    LEFT JOIN _host_tree AS launch ON a.trace_id = launch.trace_id AND a.launch_id = launch.event_id
    LEFT JOIN _host_context AS context
        ON a.trace_id = context.trace_id AND a.launch_id = context.event_id
    WHERE a.kind = 'comm'
),

-- The kernel's own arguments, its operator's, and those of the `nccl:all_reduce` label between.
related AS (
    SELECT trace_id, event_id, name, args
    FROM events
    SEMI JOIN (SELECT trace_id, unnest([event_id, op_id, parent_id]) AS event_id FROM comm)
        USING (trace_id, event_id)
),

described AS (
    SELECT
        comm.*,
        json_transform(
            if(contains(own.args, '"Collective name"'), own.args, coalesce(op.args, '{}')),
            '{"Collective name": "VARCHAR", "Process Group Name": "VARCHAR",
              "Process Group Ranks": "VARCHAR", "Group size": "INTEGER", "Seq": "BIGINT",
              "In msg nelems": "BIGINT", "Out msg nelems": "BIGINT", "dtype": "VARCHAR",
              "Src Rank": "INTEGER", "Dst Rank": "INTEGER", "Message bytes": "BIGINT",
              "Concrete Inputs": "VARCHAR[]"}'
        ) AS facts,
        CASE
            WHEN comm.is_on_host THEN own
            WHEN _is_comm_label(label.name) THEN label
        END AS shaped,
        json_transform(shaped['args'], '{"Input Dims": "BIGINT[][]", "Input type": "VARCHAR[]"}')
            AS inputs
    FROM comm
    INNER JOIN related AS own USING (trace_id, event_id)
    LEFT JOIN related AS op ON comm.trace_id = op.trace_id AND comm.op_id = op.event_id
    LEFT JOIN related AS label ON comm.trace_id = label.trace_id AND comm.parent_id = label.event_id
),

named AS (
    SELECT DISTINCT
        name AS written,
        _operation(name) AS op
    FROM (SELECT DISTINCT unnest([name, shaped.name, facts."Collective name"]) AS name FROM described)
),

memberships AS (
    SELECT trace_id, count(*) FILTER (group_size > 1) AS groups, min(process_group) AS only_group
    FROM process_groups_v1
    GROUP BY trace_id
),

read AS (
    SELECT
        d.*,
        coalesce(by_facts.op, by_label.op, by_name.op, 'other') AS operation,
        coalesce(facts."Process Group Name", if(m.groups = 1, m.only_group, NULL)) AS process_group,
        facts."Process Group Name" IS NULL AND coalesce(m.groups > 1, false) AS is_group_unknown
    FROM described AS d
    LEFT JOIN named AS by_facts ON d.facts."Collective name" = by_facts.written
    LEFT JOIN named AS by_label ON d.shaped.name = by_label.written
    LEFT JOIN named AS by_name ON d.name = by_name.written
    LEFT JOIN memberships AS m USING (trace_id)
),

grouped AS (
    SELECT
        read.*,
        coalesce(g.ranks, nullif(_rank_list(facts."Process Group Ranks"), [])) AS members,
        coalesce(facts."Group size", g.group_size) AS group_size,
        _element_bytes(coalesce(facts.dtype, inputs."Input type"[1])) AS element_bytes,
        coalesce(facts."In msg nelems", _elements(inputs."Input Dims")) AS elements_in
    FROM read
    LEFT JOIN process_groups_v1 AS g USING (trace_id, process_group)
),

-- Materialized, so that the window below does not sort the parsed arguments too.
calls AS MATERIALIZED (
    SELECT
        run, rank, trace_id, event_id, name, start_ns, end_ns, step, lane, stream, is_on_host,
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
            -- Gloo names the peer by its place in a group that it does not name.
            WHEN is_on_host AND operation IN ('send', 'recv') AND NOT is_group_unknown
                AND NOT contains(name, 'AnySource')
                THEN try_cast(facts."Concrete Inputs"[3] AS INTEGER)
        END) AS peer,
        -- The whole buffer, as nccl-tests counts it.
        coalesce(facts."Message bytes", element_bytes * CASE operation
            WHEN 'all_gather' THEN coalesce(facts."Out msg nelems", elements_in * group_size)
            WHEN 'recv' THEN greatest(facts."Out msg nelems", elements_in)
            ELSE elements_in
        END) AS size_bytes
    FROM grouped
)

SELECT
    *,
    -- A send and a receive in one launch end together, whichever was held up.
    if(
        op IN ('send', 'recv'),
        min(event_id) OVER (PARTITION BY trace_id, start_ns, end_ns, op IN ('send', 'recv')),
        event_id
    ) AS fused_id
FROM calls;
