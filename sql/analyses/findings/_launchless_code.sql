-- summary: Of the code that launches nothing for long in the usual step, that which keeps the GPU waiting most. It can
--   do so though it runs beside a queue of work: the launches after it come late, until the host next blocks.
-- scope: run
-- requires: rows of _launchless_stretches
-- grain: run
-- column: run VARCHAR Run name.
-- column: pause_name VARCHAR As in `_launchless_stretches`.
-- column: is_spanned BOOLEAN Whether that span holds it.
-- column: annotation VARCHAR As in `_launchless_stretches`.
-- column: pause_ns DOUBLE Its time in a step.
-- column: gain_ns DOUBLE The GPU's idle time that it explains, and no other cause does.
WITH pauses AS MATERIALIZED (FROM _launchless_stretches),

-- What lies between two moments is the running total at one less that at the other.
running AS (
    SELECT
        *,
        coalesce(sum(time_ns) FILTER (cause = 'host_bound') OVER so_far, 0) AS idle_ns,
        coalesce(sum(time_ns) FILTER (cause NOT IN ('host_bound', 'launch_bound')) OVER so_far, 0) AS claimed_ns,
        coalesce(sum(launch) OVER so_far, 0) AS launches
    FROM (
        SELECT trace_id, start_ns AS at_ns, cause, time_ns FROM _host_causes SEMI JOIN pauses USING (trace_id)
        UNION ALL BY NAME
        SELECT DISTINCT trace_id, launch_start_ns AS at_ns, 1 AS launch
        FROM _gpu_work
        SEMI JOIN pauses USING (trace_id)
        WHERE kind = 'compute' AND launch_id IS NOT NULL
        UNION ALL BY NAME
        SELECT trace_id, node, unnest([start_ns, end_ns, reach_ns]) AS at_ns, unnest([1, 2, 3]) AS moment FROM pauses
    )
    WINDOW so_far AS (PARTITION BY trace_id ORDER BY at_ns, moment NULLS LAST ROWS UNBOUNDED PRECEDING)
    QUALIFY moment IS NOT NULL
),

priced AS (
    SELECT
        trace_id, node, max(idle_ns) - min(idle_ns) AS idle_ns,
        max(claimed_ns) FILTER (moment = 2) - min(claimed_ns) AS claimed_ns,
        max(launches) FILTER (moment = 2) - min(launches) AS launches
    FROM running
    GROUP BY ALL
),

by_rank AS (
    SELECT
        run, capture, job_step, pause_name, span_ns IS NOT NULL AS is_spanned, min(annotation) AS annotation,
        sum(coalesce(span_ns, end_ns - start_ns)) AS pause_ns,
        least(pause_ns - sum(claimed_ns), max(idle_ns)) AS gain_ns
    FROM pauses
    INNER JOIN priced USING (trace_id, node)
    -- A thread may only be waiting for others that launch, as in DataParallel.
    WHERE launches <= 2
    GROUP BY run, trace_id, capture, job_step, pause_name, is_spanned
    -- Many are the Python between operators.
    HAVING is_spanned OR count(*) = 1
),

by_step AS (
    SELECT
        run, pause_name, is_spanned, min(annotation) AS annotation, max(r.pause_ns) AS pause_ns,
        least(max(r.pause_ns), sum(gain_ns)) AS gain_ns
    FROM by_rank AS r
    GROUP BY run, capture, job_step, pause_name, is_spanned
)

SELECT
    run, pause_name, is_spanned, min(annotation) AS annotation, median(s.pause_ns) AS pause_ns,
    least(median(s.gain_ns), median(s.pause_ns) - coalesce(blamed_ns, 0)) AS gain_ns
FROM by_step AS s
INNER JOIN (SELECT DISTINCT run, steps FROM _chosen_steps) USING (run)
LEFT JOIN (SELECT run, sum(cost_ns) AS blamed_ns FROM _blame GROUP BY run) USING (run)
GROUP BY run, pause_name, is_spanned, steps, blamed_ns
HAVING 2 * count(*) > steps
QUALIFY row_number() OVER (PARTITION BY run ORDER BY median(s.gain_ns) DESC, pause_name, is_spanned) = 1;
