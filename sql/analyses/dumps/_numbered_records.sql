-- summary: `dump_records` without `_unjudged_groups`, with the numbers of torchcomms
--   made to compare across ranks.
-- scope: rank
SELECT
    r.* REPLACE (if(i.record_id IS NULL, r.collective_seq, i.seq) AS collective_seq),
    i.record_id IS NOT NULL AS is_only_issued
FROM dump_records AS r
ANTI JOIN _unjudged_groups USING (trace_id, process_group, local_group_id)
LEFT JOIN _issued_calls AS i USING (trace_id, record_id);
