-- summary: Whether the traces show whom a run's communication waits for.
-- scope: run
-- requires: rows of _comm_events
-- grain: run
-- column: run VARCHAR Run name.
-- column: is_unseen BOOLEAN Whether some rank spends a tenth of its communication with unknown members.
-- column: may_have_every_rank BOOLEAN Whether several ranks are traced, and none is known to be absent.
-- column: has_every_rank BOOLEAN Whether all of the job's ranks are traced.
SELECT *, may_have_every_rank AND run IN (SELECT run FROM sources WHERE world_size > 0) AS has_every_rank
FROM (
    SELECT
        run, _is_partly_seen(min(matched_frac)) AS is_unseen,
        count(*) > 1 AND run NOT IN (SELECT run FROM problems WHERE code = 'absent_ranks') AS may_have_every_rank
    FROM collective_coverage_v1
    GROUP BY run
);
