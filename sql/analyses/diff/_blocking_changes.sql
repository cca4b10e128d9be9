-- summary: One row if the host blocks on the GPU at least twice as often in one run. Such calls take little
--   time themselves, and so show on the path only as other work that has ceased to overlap.
-- scope: runs
WITH calls AS (
    SELECT
        caller_name,
        coalesce(sum(1 / spans) FILTER (NOT is_candidate), 0) AS before,
        coalesce(sum(1 / spans) FILTER (is_candidate), 0) AS after
    FROM (SELECT DISTINCT trace_id, step AS own_step, caller_id, caller_name FROM _blocking_calls)
    INNER JOIN _compared_spans USING (trace_id, own_step)
    GROUP BY caller_name
),

covered AS MATERIALIZED (
    SELECT trace_id, step AS own_step, sum(c.end_ns - c.start_ns) AS busy_ns
    FROM _gpu_cover AS c
    INNER JOIN _gpu_work USING (trace_id, event_id)
    GROUP BY ALL
),

busy AS (
    SELECT sum(if(is_candidate, busy_ns, -busy_ns) / spans) AS busy_change_ns
    FROM covered
    INNER JOIN _compared_spans USING (trace_id, own_step)
),

totals AS (
    SELECT
        round(sum(before))::BIGINT AS baseline, round(sum(after))::BIGINT AS candidate,
        arg_max(caller_name, (abs(after - before), caller_name)) AS caller_name
    FROM calls
)

SELECT
    sign(candidate - baseline) AS sign, busy_change_ns,
    'Calls that block the host went from ' || baseline || ' to ' || candidate || ' a step, above all in '
    || left(caller_name, 60) || ', which may explain the work that is ' || if(candidate > baseline, 'exposed.', 'hidden.') AS blocking
FROM totals, busy
WHERE baseline <> candidate AND greatest(baseline, candidate) >= 2 * least(baseline, candidate);
