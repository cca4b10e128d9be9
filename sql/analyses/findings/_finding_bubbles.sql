-- summary: Time in which even the busiest pipeline stage waits for its neighbours.
-- scope: run
-- requires: rows of _arrivals WHERE op IN ('send', 'recv')
-- grain: run, code, title
WITH stages AS (
    SELECT run, rank, avg(blocked_ns) AS blocked_ns
    FROM _blocked_time
    SEMI JOIN _chosen_steps USING (run, capture, step)
    SEMI JOIN (FROM _arrivals WHERE op IN ('send', 'recv')) USING (trace_id)
    GROUP BY ALL
)

SELECT
    run,
    'pipeline_bubbles' AS code,
    'Even the busiest pipeline stage waits for its neighbours' AS title,
    min(blocked_ns) / 2 AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    'It idles ' || _duration(min(blocked_ns)) || ' a step. Use more, smaller micro-batches or an '
    || 'interleaved schedule. The cost is half of that, which doubling the micro-batches would gain.' AS advice,
    _evidence('collectives', run, 'AND op IN (''send'', ''recv'') ORDER BY wait_ns DESC') AS evidence_sql
FROM stages
GROUP BY run;
