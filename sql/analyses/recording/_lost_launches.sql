-- summary: Launches whose GPU records were lost, by step. Any recording cuts off a few at its ends,
--   and at the last also all that was still queued.
-- scope: rank
-- requires: rows of _launch_records WHERE NOT has_work
-- stored: yes
-- grain: run, trace_id, step
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL outside every step.
-- column: lost BIGINT Launches with no GPU record.
-- column: is_cut_off BOOLEAN Whether over four, and a tenth, were still queued when the recording stopped.
-- column: launches BIGINT All of the step's launches.
WITH placed AS (
    SELECT
        *,
        start_ns AS step_at_ns,
        CASE
            WHEN start_ns < min(start_ns) FILTER (has_work) OVER trace THEN 'head'
            WHEN start_ns < max(start_ns) FILTER (has_work) OVER trace THEN 'middle'
            ELSE 'tail'
        END AS part,
        -- A graph is many kernels.
        if(_is_graph_launch(name), 5, 1) AS weight,
        sum(weight) OVER trace AS all_weight
    FROM _launch_records
    WINDOW trace AS (PARTITION BY trace_id)
),

-- Queued work is cut off only if the GPU's records last about as long as the host's.
ends AS (
    SELECT
        trace_id,
        coalesce(20 * (max(t.end_ns) - gpu_end_ns) > max(t.end_ns) - min(t.start_ns), true) AS stops_early
    FROM _host_threads AS t
    LEFT JOIN (SELECT trace_id, max(end_ns) AS gpu_end_ns FROM _gpu_work GROUP BY ALL) USING (trace_id)
    GROUP BY trace_id, gpu_end_ns
),

judged AS (
    SELECT
        *,
        NOT has_work AND (part <> 'tail' OR stops_early)
        AND sum(weight) FILTER (NOT has_work) OVER (PARTITION BY trace_id, part)
        > if(part = 'middle', all_weight / 200, greatest(4, all_weight / 50)) AS is_lost
    FROM placed
    INNER JOIN ends USING (trace_id)
),

step_spans AS (SELECT * FROM _step_spans)

SELECT
    run, rank, trace_id, step, count(*) FILTER (is_lost) AS lost,
    coalesce(sum(weight) FILTER (part = 'tail' AND NOT has_work AND NOT is_lost) > greatest(4, sum(weight) / 10), false)
        AS is_cut_off,
    count(*) AS launches
FROM _with_step('judged', 'step_spans')
GROUP BY run, rank, trace_id, step
HAVING lost > 0 OR is_cut_off;
