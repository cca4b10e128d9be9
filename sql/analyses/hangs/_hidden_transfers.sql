-- summary: Ranks that send or receive over a gloo that counts those calls but records none, as up to PyTorch 2.15.
-- scope: run
-- requires: rows of _dump_usage WHERE has_unrecorded
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
SELECT DISTINCT run, rank
FROM _dump_usage
SEMI JOIN (FROM dumps_v1 WHERE status = 'present') USING (trace_id)
WHERE has_unrecorded;
