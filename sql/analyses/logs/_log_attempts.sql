-- summary: `_rank_restarts`, with the attempt that each message is of, and torchrun's `folder` for it.
-- scope: run
-- requires: log
WITH counted AS (
    SELECT
        *,
        1 + count(*) FILTER (is_opening) OVER (own ORDER BY record_id) AS own_attempt,
        rank IS NOT NULL AND own_attempt <= count(*) FILTER (is_opening) OVER own AS is_followed
    FROM _rank_restarts
    WINDOW own AS (PARTITION BY run, trace_id, rank)
)

SELECT
    *,
    -- torchrun's folders count from 0.
    try_cast(regexp_extract(path, '.*[/!]attempt_(\d{1,6})/', 1) AS INTEGER) AS folder,
    coalesce(folder, 0) + greatest(
        if(is_followed, own_attempt, max(own_attempt) OVER so_far),
        1 + count(*) FILTER (is_retried) OVER so_far - coalesce(is_retried, false)::INTEGER + greatest(
            -- Where nodes' logs are joined, the next one's banner follows a death too, but is older.
            count(*) FILTER (kind = 'launcher' AND death_id > coalesce(same_id, -1) AND second >= exit_second) OVER so_far,
            -- A rank's last words can trail the summary without a time, but come before its next start.
            if(kind = 'teardown' AND is_followed, 0, count(ends_launch) OVER so_far - coalesce(ends_launch, false)::INTEGER)
        )
    ) AS attempt
FROM counted
WINDOW so_far AS (PARTITION BY run, trace_id ORDER BY record_id);
