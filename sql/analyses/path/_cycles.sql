-- summary: Of the sound steps of a job that runs an optimizer in every Nth, only whole cycles are typical. Otherwise
--   that optimizer's share, and the median, would depend on where the recording starts.
CREATE MACRO _in_whole_cycles(steps) AS TABLE
WITH spaced AS (
    SELECT
        *,
        if(duty = 'update', step - lag(step) OVER (PARTITION BY run, capture, duty ORDER BY step), NULL) AS spacing,
        sum(is_sound::INTEGER) OVER (own ORDER BY step) AS place,
        sum(is_sound::INTEGER) OVER own AS sound_steps,
        is_sound AND (
            end_ns - start_ns > 1.25 * quantile_disc(end_ns - start_ns, 0.5) FILTER (is_sound) OVER alike
            OR (duty = 'update' AND max(end_ns - start_ns) FILTER (is_sound) OVER alike > 1.5 * min(end_ns - start_ns) FILTER (is_sound) OVER alike)
        ) AS is_odd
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
        if(sound_steps > cycle, sound_steps % cycle, 0) AS spare,
        coalesce(min(place) FILTER (is_odd) OVER own, sound_steps) AS first_odd,
        max(place) FILTER (is_odd) OVER own AS last_odd
    FROM spaced
    WINDOW own AS (PARTITION BY run, capture)
)

-- A step that is long for its kind stays, as do updates that differ: they may be what was recorded for.
SELECT
    *,
    is_sound AND CASE
        WHEN first_odd > spare THEN place > spare
        WHEN last_odd <= sound_steps - spare THEN place <= sound_steps - spare
        ELSE true
    END AS is_typical
FROM measured;
