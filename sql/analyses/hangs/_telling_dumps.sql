-- summary: The ranks whose dumps show whether they wait. If the logs have ranks waiting and the dumps
--   have none, the waiting is of a kind that they do not record, and they clear nobody.
-- scope: run
-- requires: dump
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
SELECT run, rank
FROM dumps_v1
WHERE
    status = 'present'
    AND (run IN (SELECT run FROM _dump_blocks) OR run NOT IN (SELECT run FROM _log_waits WHERE seq IS NULL));
