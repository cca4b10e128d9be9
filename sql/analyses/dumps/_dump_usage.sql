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
-- column: is_hooked BOOLEAN Whether the recorder common to all backends wrote it, as in PyTorch 2.16. Its counters count all calls
--   from 0, and it marks no batch and no start.
-- column: lacks_dump_signal BOOLEAN Whether its backend dumps only on ranks whose own call fails.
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
SELECT
    run, rank, trace_id, process_group,
    min(description) AS description,
    list(DISTINCT name) AS names,
    min(local_group_id) AS local_group_id,
    coalesce(process_group = '' AND min(t.local_group_id) < max(t.local_group_id), false) AS is_mixed,
    bool_or(is_send_or_recv) AS has_p2p,
    bool_or(_is_gloo_call(name)) AS is_gloo,
    coalesce(max(most_lead) = -1, false) OR bool_or(_is_hooked_call(name)) IS true
    -- The hook also counts what it does not record, such as a split, and serves all of a process's gloo groups.
    OR (is_gloo AND bool_or(bool_or(_is_gloo_call(name) AND least_lead = -1)) OVER (PARTITION BY trace_id)) IS true AS is_hooked,
    is_hooked AND NOT is_gloo AS lacks_dump_signal,
    is_gloo AND NOT (is_mixed OR is_hooked) AND max(most_lead) > min(least_lead) AS has_unrecorded,
    sum(entries)::BIGINT AS entries,
    -- Numbers that neither repeat nor skip add up to a known sum.
    has_p2p OR 2 * sum(seq_sum::HUGEINT) IS DISTINCT FROM sum(t.entries) * (min(t.first_seq)::HUGEINT + max(t.last_seq))
    OR sum(t.entries) <> max(t.last_seq)::HUGEINT - min(t.first_seq) + 1 AS may_have_batches,
    min(first_record_id) AS first_record_id,
    max(last_record_id) AS last_record_id,
    min(first_seq) FILTER (NOT is_send_or_recv) AS first_seq,
    -- Sends and receives repeat the latest collective's number.
    max(last_seq) AS last_seq,
    max(t.last_seq) FILTER (is_done) AS last_done_seq,
    max(last_p2p_seq) AS last_p2p_seq,
    max(timeout_ns) AS timeout_ns
FROM _dump_tallies AS t
ANTI JOIN _unjudged_groups USING (trace_id, process_group, local_group_id)
GROUP BY run, rank, trace_id, process_group;
