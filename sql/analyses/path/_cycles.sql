-- summary: Of the sound steps of a job that accumulates gradients, only whole cycles are typical. Otherwise
--   the optimizer's share, and the median, would depend on where the recording starts.
CREATE MACRO _in_whole_cycles(steps) AS TABLE
WITH spaced AS (
    SELECT
        *,
        if(duty = 'update', step - lag(step) OVER (PARTITION BY run, capture, duty ORDER BY step), NULL) AS spacing,
        sum(is_sound::INTEGER) OVER (own ORDER BY step) AS place,
        sum(is_sound::INTEGER) OVER own AS sound_steps
    FROM query_table(steps)
    WINDOW own AS (PARTITION BY run, capture)
),

measured AS (
    SELECT
        *,
        if(
            min(spacing) OVER own = max(spacing) OVER own AND min(spacing) OVER own > 1
            AND bool_and(duty <> 'forward' OR NOT is_sound) OVER own,
            min(spacing) OVER own, NULL
        ) AS cycle,
        if(sound_steps > cycle, sound_steps % cycle, 0) AS spare,
        arg_max(place, (end_ns - start_ns, place)) FILTER (is_sound) OVER own AS longest
    FROM spaced
    WINDOW own AS (PARTITION BY run, capture)
)

-- The longest step stays: it may be the one that was recorded for.
SELECT *, is_sound AND if(longest > spare, place > spare, place <= sound_steps - spare) AS is_typical FROM measured;
