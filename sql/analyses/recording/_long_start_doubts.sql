-- summary: Early steps so long that they distort a sum over the recording, as warm-up does. It reads
--   only the markers, so that a plain sum need not wait for the steps to be judged.
-- scope: run
-- requires: trace
-- grain: run
-- column: run VARCHAR Run name.
-- column: doubt VARCHAR In words.
WITH timed AS (
    SELECT
        run, trace_id, step,
        end_ns - start_ns AS duration_ns,
        quantile_disc(duration_ns, 0.5) OVER trace AS usual_ns,
        row_number() OVER (trace ORDER BY step) AS place,
        -- The second of two may be only the stub in which the profiler stops.
        duration_ns > 2 * usual_ns AND count(*) OVER trace > 2
        AND 2 * place <= count(*) OVER trace AS is_long
    FROM _step_spans
    -- A server's steps differ in size.
    ANTI JOIN _step_phases USING (trace_id)
    ANTI JOIN _evaluation_steps USING (trace_id, step)
    WHERE NOT _are_steps_asked()
    WINDOW trace AS (PARTITION BY trace_id)
),

-- A long step that follows usual ones is a part of the job, as a checkpoint is.
opening AS (FROM timed WHERE is_long QUALIFY place = row_number() OVER (PARTITION BY trace_id ORDER BY step)),

distorting AS (
    FROM opening
    INNER JOIN (SELECT trace_id, max(end_ns) - min(start_ns) AS recorded_ns FROM _span_names GROUP BY ALL) USING (trace_id)
    QUALIFY 10 * sum(duration_ns - usual_ns) OVER (PARTITION BY trace_id) > recorded_ns
),

others AS (SELECT run, list(DISTINCT step ORDER BY step) AS steps FROM timed ANTI JOIN distorting USING (run, step) GROUP BY run)

SELECT
    run,
    'Step ' || arg_max(step, duration_ns) || ' takes ' || _duration(max(duration_ns)) || ' on the host, where later ones take '
    || _duration(arg_max(usual_ns, duration_ns)) || ', so it may be warm-up. It is counted here'
    || coalesce('; sums with --steps ' || _ranges(any_value(steps)) || ' leave it out.', '.') AS doubt
FROM distorting
LEFT JOIN others USING (run)
GROUP BY run;
