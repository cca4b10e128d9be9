-- summary: Each dump's entries, summed over those of one group, name and state. It is the one pass over
--   all entries that the models of groups need.
-- scope: rank
-- requires: dump
-- stored: yes
-- grain: run, trace_id, first_record_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: process_group VARCHAR The group's name.
-- column: local_group_id BIGINT The group's number on this rank only.
-- column: description VARCHAR Such as `default_pg`.
-- column: name VARCHAR Name as recorded.
-- column: is_send_or_recv BOOLEAN Whether they are sends or receives.
-- column: is_done BOOLEAN Whether their own state shows that they are over.
-- column: entries BIGINT Number of entries.
-- column: first_record_id BIGINT The oldest entry.
-- column: last_record_id BIGINT The newest entry.
-- column: first_ns BIGINT When the first was enqueued.
-- column: last_ns BIGINT When the last was.
-- column: first_seq BIGINT The lowest collective number.
-- column: last_seq BIGINT The highest.
-- column: seq_sum DECIMAL(38,0) Their sum.
-- column: least_lead BIGINT The least by which an entry's `op_id` exceeds the calls that it counts as recorded.
-- column: most_lead BIGINT The most.
-- column: last_p2p_seq BIGINT The last send's or receive's number.
-- column: timeout_ns BIGINT The group's time-out.
SELECT
    run, rank, trace_id, process_group, local_group_id, group_description AS description, name,
    coalesce(is_p2p, false) OR regexp_matches(name, ':(send|recv)') AS is_send_or_recv,
    coalesce(state = 'completed' OR (is_retired AND (is_only_issued OR _is_gloo_call(name))), false) AS is_done,
    count(*) AS entries,
    min(record_id) AS first_record_id,
    max(record_id) AS last_record_id,
    min(created_at_ns) AS first_ns,
    max(created_at_ns) AS last_ns,
    min(collective_seq) AS first_seq,
    max(collective_seq) AS last_seq,
    sum(collective_seq)::DECIMAL(38, 0) AS seq_sum,
    min(try(op_id - collective_seq - coalesce(p2p_seq, 0))) AS least_lead,
    max(try(op_id - collective_seq - coalesce(p2p_seq, 0))) AS most_lead,
    max(p2p_seq) AS last_p2p_seq,
    max(timeout_ns) AS timeout_ns
FROM _numbered_records
GROUP BY run, rank, trace_id, process_group, local_group_id, group_description, name, is_p2p, state, is_retired, is_only_issued;
