-- summary: `dump_records`, with the numbers of torchcomms made to compare across ranks.
-- scope: rank
SELECT
    r.* REPLACE (if(i.record_id IS NULL, r.collective_seq, i.seq) AS collective_seq),
    i.record_id IS NOT NULL AS is_only_issued
FROM dump_records AS r
LEFT JOIN _issued_calls AS i USING (trace_id, record_id);
