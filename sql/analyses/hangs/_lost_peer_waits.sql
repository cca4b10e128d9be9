-- summary: The ranks that are not judged by their oldest unfinished call, though a member of its group left no dump.
-- scope: run
-- requires: rows of dumps_v1 WHERE status <> 'present'
-- grain: run
-- column: run VARCHAR Run name.
-- column: bereft_ranks INTEGER[] Those ranks.
SELECT run, _sorted_set(list(rank)) AS bereft_ranks
FROM _pending_calls AS p
LEFT JOIN _dump_blocks AS b USING (run, rank)
WHERE NOT has_every_dump AND coalesce(p.record_id < b.record_id, true)
GROUP BY run;
