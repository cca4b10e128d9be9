-- summary: Where both runs have long and short steps, the one whose median is nearer the long ones. The medians then
--   differ by how many of each were recorded.
CREATE MACRO _median_flips(compared_steps) AS TABLE
WITH sorted AS (
    SELECT
        run, is_candidate, duration_ns, phase, cycle, duty, skips_update,
        row_number() OVER in_order AS place, count(*) OVER side AS steps,
        -- A kind that is rarer than a fifth is seldom the other run's median by chance.
        least(place, steps + 1 - place) > (steps - 1) // 5 AS is_inner,
        if(is_inner AND place - 1 > (steps - 1) // 5, duration_ns - lag(duration_ns) OVER in_order, NULL) AS gap_below_ns
    FROM query_table(compared_steps)
    WINDOW side AS (PARTITION BY is_candidate), in_order AS (side ORDER BY duration_ns)
),

sides AS (
    SELECT
        run,
        min(duration_ns) AS least_ns, max(duration_ns) AS most_ns, median(duration_ns) AS median_ns,
        quantile_cont(duration_ns, [0.3, 0.7]) AS kinds_ns,
        quantile_cont(duration_ns, 0.9) - quantile_cont(duration_ns, 0.1) AS range_ns,
        -- Kinds that are each steady need not be far apart.
        count(phase) = 0 AND kinds_ns[2] > kinds_ns[1] * if(count(cycle) = 0 AND range_ns < 1.5 * (kinds_ns[2] - kinds_ns[1]), 1.2, 2)
            AS has_common_kinds,
        min(duration_ns) FILTER (is_inner) AS low_ns, max(duration_ns) FILTER (is_inner) AS high_ns,
        NOT has_common_kinds AND count(phase) + count(cycle) = 0 AND high_ns > 1.2 * low_ns
        AND 3 * max(gap_below_ns) > 2 * (high_ns - low_ns) AS has_rare_kind,
        has_rare_kind AND arg_max(place IN (2, steps), gap_below_ns) AS has_lone_step,
        quantile_disc(duration_ns, [0.3, 0.5, 0.7]) FILTER (duty = 'update' AND NOT skips_update) AS updates_ns,
        median(duration_ns) FILTER (duty <> 'update') AS short_ns,
        median(duration_ns) FILTER (duty = 'update') - short_ns AS gap_ns,
        mad(duration_ns::DOUBLE) FILTER (duty <> 'update') + mad(duration_ns::DOUBLE) FILTER (duty = 'update') AS scatter_ns,
        CASE
            -- Between as many long steps as short ones, one odd step moves the median.
            WHEN min(cycle) = 2 AND gap_ns > short_ns / 4 THEN if(
                gap_ns > 10 * scatter_ns,
                round(2 * (median_ns - short_ns) / gap_ns),
                1 + sign(count(*) FILTER (duty = 'update') - count(*) / 2)
            ) / 2
            -- As when every other update holds a checkpoint.
            WHEN min(cycle) > 2 AND updates_ns[3] > 2 * updates_ns[1] THEN (updates_ns[2] ^ 2 > updates_ns[1]::DOUBLE * updates_ns[3])::INTEGER
            WHEN has_common_kinds THEN (median_ns ^ 2 > kinds_ns[1] * kinds_ns[2])::INTEGER
            WHEN has_rare_kind THEN (median_ns ^ 2 > low_ns::DOUBLE * high_ns)::INTEGER
        END AS median_place
    FROM sorted
    GROUP BY run, is_candidate
)

SELECT
    arg_max(run, median_place) AS longer_run,
    -- That run is then the slower whichever steps are chosen, only by less.
    arg_max(least_ns, median_place) > arg_min(most_ns, median_place) AS are_runs_apart
FROM sides
HAVING min(median_place) <> max(median_place)
    -- One odd step is a kind only if the two kinds differ far less between the runs than the medians do.
    AND (NOT bool_or(has_lone_step) OR greatest(max(low_ns) / min(low_ns), max(high_ns) / min(high_ns)) ^ 2 < max(median_ns) / min(median_ns));
