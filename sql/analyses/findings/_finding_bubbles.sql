-- summary: Time in which even the busiest pipeline stage waits for its neighbours. It shrinks
--   with the step, by the share that a replay blames on ranks.
-- scope: run
-- requires: rows of _arrivals WHERE op IN ('send', 'recv')
-- grain: run, code, title
WITH stages AS (
    SELECT run, rank, avg(matched_ns) AS blocked_ns
    FROM _blocked_time
    SEMI JOIN _chosen_steps USING (run, capture, step)
    SEMI JOIN (FROM _arrivals WHERE op IN ('send', 'recv')) USING (trace_id)
    GROUP BY ALL
)

SELECT
    run,
    'pipeline_bubbles' AS code,
    'Even the busiest pipeline stage waits for its neighbours' AS title,
    min(blocked_ns) / 2 * coalesce(any_value(left_frac), 1) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    'It idles ' || _duration(min(blocked_ns)) || ' a step. Use more, smaller micro-batches or an '
    || 'interleaved schedule. Doubling the micro-batches would gain half of that.' AS advice,
    _evidence('collectives', run, 'AND op IN (''send'', ''recv'') ORDER BY wait_ns DESC') AS evidence_sql
FROM stages
LEFT JOIN (SELECT run, 1 - sum(cost_ns) / any_value(step_ns) AS left_frac FROM _blame GROUP BY run) USING (run)
-- Roles that are no stages have a note of their own.
ANTI JOIN _finding_role_waits USING (run)
GROUP BY run;
