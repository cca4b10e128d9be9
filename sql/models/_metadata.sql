-- summary: The keys of `trace_metadata` that models read, in a few files. Opening one for each
--   rank costs more than any query.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, key
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: key VARCHAR As in `trace_metadata`.
-- column: value JSON Its value.
SELECT *
FROM trace_metadata
WHERE
    ends_with(key, 'version')
    OR key IN ('deviceProperties', 'distributedInfo', 'pg_config', 'pg_status', 'stacks');
