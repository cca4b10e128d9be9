-- summary: The ranks of which `dump_calls` can show nothing.
-- scope: run
-- requires: dump
-- grain: run, doubt
-- param: only_ranks INTEGER[] Only the calls of these ranks; `--selected-ranks` sets it.
-- column: run VARCHAR Run name.
-- column: doubt VARCHAR In words.
SELECT
    run,
    'No call of ' || _ranks_text(_sorted_set(list(rank))) || ' is shown: '
    || if(status = 'present', 'the dump has no entries.', 'there is no usable dump.') AS doubt
FROM dumps_v1
ANTI JOIN (FROM _dump_usage SEMI JOIN (FROM dumps_v1 WHERE status = 'present') USING (trace_id)) USING (run, rank)
WHERE coalesce(list_contains(getvariable('only_ranks')::INTEGER[], rank), true)
GROUP BY run, status = 'present';
