-- summary: `_log_history`, with `is_opening` for the message that first shows a rank to have started again.
-- scope: run
-- requires: log
WITH history AS MATERIALIZED (FROM _log_history),

-- A rank is back when it starts again, or when it waits again after it was gone.
signs AS (
    SELECT
        *,
        _is_opening_line(kind) AND rank IS NOT NULL AND own_failure_id > coalesce(same_id, -1) AS follows_own_failure,
        -- Buffered output can bring a rank's first line after its traceback. Then it fails no more, and those that time out began before.
        bool_or(follows_own_failure AND (fails_later OR own_failure_id < waiter_opening_id)) OVER (PARTITION BY run) AS has_gone_on,
        coalesce(CASE
            WHEN _is_opening_line(kind)
                THEN death_id > same_id OR (follows_own_failure AND (has_gone_on OR coalesce(same_id, death_id) IS NOT NULL))
            WHEN kind = 'timeout' AND rank IS NOT NULL AND NOT is_rank_inferred
                THEN coalesce(waiting_since > own_failure_second, exit_id > own_teardown_id)
            WHEN kind = 'timeout' THEN waiting_since > own_failure_second
            ELSE kind = 'ended' AND contains(message, 'restart')
        END, false) AS is_sign
    FROM history
    LEFT JOIN (
        SELECT run, trace_id, max(coalesce(own_opening_id, if(kind = 'timeout', record_id, NULL))) AS waiter_opening_id
        FROM history
        WHERE kind = 'timeout' OR (is_failure AND _ends_a_wait(message))
        GROUP BY ALL
    ) USING (run, trace_id)
)

SELECT
    *,
    max(record_id) FILTER (is_sign) OVER own AS sign_id,
    -- Several signs of one restart count once.
    is_sign AND coalesce(
        greatest(if(_is_opening_line(kind), death_id, own_teardown_id), own_failure_id) > sign_id,
        sign_id IS NULL OR kind = 'ended'
    ) AS is_opening
FROM signs
WINDOW own AS (PARTITION BY run, trace_id, rank ORDER BY record_id ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW);
