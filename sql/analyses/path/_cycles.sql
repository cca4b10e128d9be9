-- summary: Of the sound steps of a job that runs an optimizer in every Nth, only whole cycles are typical. Otherwise
--   that optimizer's share, and the median, would depend on where the recording starts.
CREATE MACRO _in_whole_cycles(steps) AS TABLE
WITH spaced AS (
    SELECT
        *,
        if(duty = 'update', step - lag(step) OVER (PARTITION BY run, capture, duty ORDER BY step), NULL) AS spacing,
        sum(is_sound::INTEGER) OVER (own ORDER BY step) AS place,
        sum(is_sound::INTEGER) OVER own AS sound_steps,
        is_sound AND end_ns - start_ns > 1.25 * quantile_disc(end_ns - start_ns, 0.5) FILTER (is_sound) OVER alike AS is_odd
    FROM query_table(steps)
    WINDOW own AS (PARTITION BY run, capture), alike AS (PARTITION BY run, capture, duty)
),

measured AS (
    SELECT
        *,
        if(
            min(spacing) OVER own = max(spacing) OVER own AND min(spacing) OVER own > 1
            AND bool_and(duty <> 'forward' OR NOT is_sound) OVER own,
            min(spacing) OVER own, NULL
        ) AS cycle,
        -- To drop the steps that begin any one lap leaves whole cycles. It takes three to judge a slow rank or an odd step.
        if(
            is_sound AND sound_steps - sound_steps % cycle >= if(bool_or(ranks > 1 OR is_odd) OVER own, 3, 2)
            AND (place - 1) % cycle < sound_steps % cycle,
            (place - 1) // cycle, NULL
        ) AS lap
    FROM spaced
    WINDOW own AS (PARTITION BY run, capture)
)

-- A step that is long for its kind stays: it may be what was recorded for.
SELECT
    *,
    is_sound AND coalesce(
        lap <> arg_min(lap, (lap NOT IN (0, sound_steps // cycle), lap)) FILTER (is_spare) OVER (PARTITION BY run, capture), true
    ) AS is_typical
FROM (SELECT *, lap IS NOT NULL AND NOT bool_or(is_odd) OVER (PARTITION BY run, capture, lap) AS is_spare FROM measured);
