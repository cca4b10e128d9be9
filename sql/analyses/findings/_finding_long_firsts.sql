-- summary: A capture's first step is left out, but a label that the others lack is the job's, and not the profiler's.
-- scope: run
-- requires: rows of _long_steps WHERE is_left_out
-- grain: run, code, title
SELECT
    run,
    'outlier_steps' AS code,
    'note' AS severity,
    _capitalised(if(count(*) = 1, 'step ', 'steps ') || _ranges(_sorted_set(list(step))))
    || ', left out as the first of a capture, took up to ' || _duration(max(excess_ns)) || ' longer, mostly in '
    || _span_text(errand) AS title,
    'If that comes back every so many steps, record twice as many in one capture, and it will be priced.' AS advice,
    _evidence('job_steps', run, '') AS evidence_sql
FROM _long_steps
INNER JOIN _long_step_errands USING (run, capture, step)
-- Workers start, and every queue is empty, at the first batch.
WHERE is_left_out AND is_label AND NOT _is_loading(errand)
GROUP BY run, errand;
