-- summary: The entries of the dumps in use, with their operation, peer, batch and true progress.
-- scope: rank
-- requires: dump
-- stored: yes
-- grain: run, trace_id, record_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: record_id BIGINT Order within the process.
-- column: process_group VARCHAR The group's name.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: backend VARCHAR Such as `nccl`.
-- column: peer_place INTEGER The peer's place in the group.
-- column: is_on_device BOOLEAN Whether its state follows the GPU.
-- column: closes_batch BOOLEAN Whether it ends a coalesced batch.
-- column: created_at_ns BIGINT When the host enqueued it.
-- column: stack_id VARCHAR The row in `dump_stacks`.
-- column: form UBIGINT A number for its operation, sizes and types.
-- column: is_point_to_point BOOLEAN Whether it is a send or receive, or closes a batch of them.
-- column: seq BIGINT Sequence number.
-- column: batch_position INTEGER Place in its batch, from 0.
-- column: batch_size INTEGER Entries in its batch.
-- column: is_finished BOOLEAN Whether it is known to have completed.
-- column: state VARCHAR `scheduled`, `started` or `completed`.
WITH names AS MATERIALIZED (
    SELECT
        name,
        regexp_extract(name, '^([\w-]+):', 1) AS backend,
        regexp_replace(name, '^[\w-]+:|\s.*$', '', 'g') AS bare,
        coalesce(_operation(bare), lower(bare)) AS op,
        -- `send 0->3` and `recv 0<-3`: the second number is the peer's place in the group.
        try_cast(regexp_extract(name, '\d(?:->|<-)(\d+)', 1) AS INTEGER) AS peer_place,
        regexp_matches(bare, '^([A-Z_]+_)?coalesced$') AS closes_batch,
        _is_device_backend(backend) AS is_on_device
    FROM (SELECT DISTINCT unnest(names) AS name FROM _dump_usage)
),

records AS NOT MATERIALIZED (
    SELECT
        r.run, r.rank, r.trace_id, r.record_id, r.process_group, p.group_id,
        coalesce(n.op, 'unknown') AS op,
        n.backend, n.peer_place,
        n.is_on_device AND NOT r.is_only_issued AS is_on_device,
        coalesce(n.closes_batch, false) AS closes_batch,
        coalesce(r.is_p2p OR n.op IN ('send', 'recv'), false) AS is_p2p,
        if(p.is_mixed, NULL, r.collective_seq) AS collective_seq, r.p2p_seq, r.state, r.created_at_ns, r.stack_id,
        -- Lists are costly to carry along; the few rows that need them fetch them again.
        hash(n.op, n.closes_batch, input_sizes, output_sizes, input_dtypes, output_dtypes) AS form,
        p.done_seq, p.done_p2p_seq,
        -- Gloo never updates the state. On a device, retired but incomplete is a time-out.
        coalesce(r.state = 'completed' OR (r.is_retired AND (r.is_only_issued OR NOT n.is_on_device)), false)
            AS is_done
    FROM _numbered_records AS r
    ANTI JOIN _unjudged_groups USING (trace_id, process_group, local_group_id)
    SEMI JOIN (FROM dumps_v1 WHERE status = 'present') AS d ON r.trace_id = d.trace_id
    INNER JOIN _dump_positions AS p
        ON r.trace_id = p.trace_id AND r.process_group IS NOT DISTINCT FROM p.process_group
    LEFT JOIN names AS n ON r.name = n.name
),

unusual AS MATERIALIZED (
    SELECT
        trace_id, group_id, record_id, collective_seq, p2p_seq, is_p2p, peer_place, state, is_done, is_hooked
    FROM records
    INNER JOIN (SELECT trace_id, group_id, is_hooked FROM _dump_positions WHERE may_have_batches) USING (trace_id, group_id)
    WHERE is_on_device
),

-- Where batches are not marked, unfinished sends and receives in a row are taken for one: any of them may hold up the rest.
renumbered AS (
    FROM unusual WHERE NOT is_hooked
    UNION ALL
    SELECT * EXCLUDE (stretch) REPLACE (min(p2p_seq) OVER (PARTITION BY trace_id, group_id, stretch) AS p2p_seq)
    FROM (
        SELECT *, record_id - row_number() OVER (PARTITION BY trace_id, group_id ORDER BY record_id) AS stretch
        FROM unusual
        WHERE is_hooked AND is_p2p AND NOT is_done
    )
),

-- Entries that share both counters were launched together.
batches AS (
    SELECT
        trace_id, group_id, collective_seq, p2p_seq,
        list(record_id) AS record_ids,
        bool_or(is_p2p) AS has_p2p,
        arg_max(state, record_id) AS closing_state,
        arg_max(is_done, record_id) AS is_closed
    FROM renumbered
    GROUP BY ALL
    HAVING count(*) > 1 AND collective_seq IS NOT NULL
),

members AS (
    SELECT
        trace_id, p2p_seq, has_p2p, closing_state, is_closed,
        unnest(list_sort(record_ids)) AS record_id,
        generate_subscripts(record_ids, 1) - 1 AS batch_position,
        len(record_ids) AS batch_size
    FROM batches
),

-- Members of a batch stay `scheduled` for ever, but no later launch finishes before they do.
last_done AS (
    SELECT trace_id, group_id, peer_place, max(record_id) AS record_id
    FROM unusual
    WHERE is_done AND is_p2p
    GROUP BY ALL
),

p2p_done AS (
    SELECT r.trace_id, r.record_id
    FROM (FROM unusual WHERE is_p2p AND NOT is_done) AS r
    SEMI JOIN last_done AS l
        ON r.trace_id = l.trace_id AND r.group_id = l.group_id AND r.record_id < l.record_id
        AND coalesce(r.peer_place = l.peer_place, true)
)

SELECT
    r.* EXCLUDE (is_p2p, is_done, state, done_seq, done_p2p_seq, collective_seq, p2p_seq),
    r.is_p2p OR (r.closes_batch AND coalesce(m.has_p2p, r.op = 'coalesced' AND r.p2p_seq > 0))
        AS is_point_to_point,
    if(is_point_to_point, coalesce(m.p2p_seq, r.p2p_seq), r.collective_seq) AS seq,
    coalesce(m.batch_position, 0)::INTEGER AS batch_position,
    coalesce(m.batch_size, 1)::INTEGER AS batch_size,
    coalesce(
        r.is_done OR m.is_closed OR p2p_done.record_id IS NOT NULL
        OR (r.is_on_device AND seq <= if(is_point_to_point, r.done_p2p_seq, r.done_seq)),
        false
    ) AS is_finished,
    if(is_finished, 'completed', coalesce(m.closing_state, r.state)) AS state
FROM records AS r
LEFT JOIN members AS m USING (trace_id, record_id)
LEFT JOIN p2p_done USING (trace_id, record_id);
