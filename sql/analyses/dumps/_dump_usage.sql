-- summary: What each dump's entries show of each group that they mention.
-- scope: rank
-- requires: dump
-- stored: yes
-- grain: run, trace_id, process_group
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: process_group VARCHAR The group's name.
-- column: description VARCHAR Such as `default_pg`.
-- column: names VARCHAR[] The entries' distinct names.
-- column: local_group_id BIGINT The group's number on this rank only.
-- column: is_mixed BOOLEAN Whether it is several groups without names, as gloo records them with
--   `TORCH_DISTRIBUTED_DEBUG=DETAIL`. Their numbers do not compare across ranks.
-- column: has_p2p BOOLEAN Whether it has sends or receives.
-- column: is_gloo BOOLEAN Whether gloo is its backend.
-- column: has_unrecorded BOOLEAN Whether gloo counted calls that it did not record: sends and receives.
-- column: entries BIGINT Number of entries.
-- column: may_have_batches BOOLEAN Whether its numbers repeat or skip.
-- column: first_record_id BIGINT The oldest entry.
-- column: last_record_id BIGINT The newest entry.
-- column: first_seq BIGINT The first collective's number.
-- column: last_seq BIGINT The last collective's number.
-- column: last_done_seq BIGINT That of the last completed.
-- column: last_p2p_seq BIGINT The last send's or receive's number.
-- column: timeout_ns BIGINT The group's time-out.
WITH records AS (
    SELECT
        *,
        coalesce(is_p2p, false) OR regexp_matches(name, ':(send|recv)') AS is_send_or_recv,
        coalesce(state = 'completed' OR (is_retired AND (is_only_issued OR _is_gloo_call(name))), false) AS is_done
    FROM _numbered_records
)

SELECT
    run, rank, trace_id, process_group,
    min(group_description) AS description,
    list(DISTINCT name) AS names,
    min(local_group_id) AS local_group_id,
    coalesce(process_group = '' AND min(records.local_group_id) < max(records.local_group_id), false) AS is_mixed,
    bool_or(is_send_or_recv) AS has_p2p,
    bool_or(_is_gloo_call(name)) AS is_gloo,
    is_gloo AND NOT is_mixed AND max(op_id::HUGEINT - collective_seq) > min(op_id::HUGEINT - collective_seq) AS has_unrecorded,
    count(*) AS entries,
    -- Numbers that neither repeat nor skip add up to a known sum.
    has_p2p OR 2 * sum(collective_seq) IS DISTINCT FROM
    count(*) * (min(collective_seq)::HUGEINT + max(collective_seq))
    OR count(*) <> max(collective_seq)::HUGEINT - min(collective_seq) + 1 AS may_have_batches,
    min(record_id) AS first_record_id,
    max(record_id) AS last_record_id,
    min(collective_seq) FILTER (NOT is_send_or_recv) AS first_seq,
    -- Sends and receives repeat the latest collective's number.
    max(collective_seq) AS last_seq,
    max(collective_seq) FILTER (is_done) AS last_done_seq,
    max(p2p_seq) AS last_p2p_seq,
    max(timeout_ns) AS timeout_ns
FROM records
GROUP BY run, rank, trace_id, process_group;
