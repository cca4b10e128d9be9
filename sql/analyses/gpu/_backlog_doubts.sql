-- summary: Where idle time is in truth a backlog: work from before the recording, which the file lacks.
-- scope: run
-- requires: rows of _backlogs WHERE end_ns IS NOT NULL
-- grain: run
-- column: run VARCHAR Run name.
-- column: doubt VARCHAR In words.
WITH traces AS (
    SELECT
        w.run, w.rank,
        any_value(b.end_ns) - min(w.start_ns) - sum(if(w.end_ns <= b.end_ns, w.duration_ns, 0)) AS unseen_ns,
        max(w.end_ns) - min(w.start_ns) AS span_ns
    FROM _gpu_work AS w
    INNER JOIN _backlogs AS b USING (trace_id)
    ANTI JOIN _phase_starts USING (trace_id)
    WHERE _in_steps(step)
    GROUP BY w.run, w.rank, trace_id
)

SELECT
    run,
    'Up to ' || _duration(max(unseen_ns)) || ' of the idle time on ' || _ranks_text(_sorted_set(list(rank)))
    || ' is probably work from before the recording, which the trace lacks. Leave it out with '
    || if(run IN (SELECT run FROM _step_phases WHERE phase IS NOT NULL), '--phase.', '--steps, by choosing later ones.')
        AS doubt
FROM traces
WHERE 10 * unseen_ns >= span_ns
GROUP BY run;
