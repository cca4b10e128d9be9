-- summary: Every member of every group, and how far it has got there, if it has a dump.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, group_id, rank
-- column: run VARCHAR Run name.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: rank INTEGER Global rank.
-- column: has_dump BOOLEAN Whether it has a usable dump.
-- column: enqueued_seq BIGINT The last collective enqueued.
-- column: done_seq BIGINT The last collective completed.
WITH members AS (SELECT run, group_id, unnest(ranks) AS rank FROM dump_groups_v1)

SELECT DISTINCT
    run, group_id, rank,
    coalesce(d.status = 'present', false) AS has_dump,
    if(has_dump, p.enqueued_seq, NULL) AS enqueued_seq,
    if(has_dump, p.done_seq, NULL) AS done_seq
FROM members
LEFT JOIN dumps_v1 AS d USING (run, rank)
LEFT JOIN _dump_positions AS p USING (run, group_id, rank, trace_id);
