-- summary: Steps of evaluation are left out, so no finding speaks of them, however long they take.
-- scope: run
-- requires: rows of _job_steps WHERE left_out = 'evaluation'
-- grain: run, code, title
WITH loading AS (
    SELECT t.run, capture, step + step_offset AS step, max(total_ns) AS loading_ns
    FROM data_loading_v1
    INNER JOIN _aligned_traces AS t USING (trace_id)
    GROUP BY ALL
),

-- Lightning's first step of an evaluation also trains.
mixed AS (
    SELECT DISTINCT t.run, capture, step + step_offset AS step, true AS also_trains
    FROM _step_duties
    INNER JOIN _aligned_traces AS t USING (trace_id)
    WHERE is_evaluation AND has_backward
),

totals AS (
    SELECT
        run, sum(duration_ns) AS all_ns,
        sum(if(also_trains, greatest(duration_ns - training_ns, 0), duration_ns)) FILTER (left_out = 'evaluation') AS evaluation_ns,
        2 * sum(loading_ns) FILTER (left_out = 'evaluation') > evaluation_ns AS is_loading
    FROM (SELECT *, median(duration_ns) FILTER (left_out IS NULL) OVER (PARTITION BY run) AS training_ns FROM job_steps_v2)
    LEFT JOIN loading USING (run, capture, step)
    LEFT JOIN mixed USING (run, capture, step)
    GROUP BY run
)

SELECT
    run,
    'outlier_steps' AS code,
    'note' AS severity,
    'Evaluation is left out, but takes ' || _percent_text(evaluation_ns / all_ns) || ' of the recorded time'
    || if(is_loading, ', mostly loading its batches', '') AS title,
    'If that is its share of a long run too, evaluate less often or on less data' || if(is_loading, ', or give its loader more workers', '')
    || '. Judge those steps' || _with_steps_text() AS advice,
    _evidence('job_steps', run, 'AND left_out = ''evaluation''') AS evidence_sql
FROM totals
WHERE 4 * evaluation_ns >= all_ns AND NOT _are_steps_asked();
