-- summary: The dumps that have lost no entry, so that their sends and receives pair by count.
-- scope: rank
-- requires: dump
-- grain: run, trace_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The dump.
SELECT run, rank, trace_id
FROM _dump_usage
GROUP BY ALL
HAVING min(first_record_id) = 0 AND max(last_record_id) + 1 = sum(entries);
