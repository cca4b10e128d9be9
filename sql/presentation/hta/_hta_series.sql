-- summary: Summaries of series that the caller holds, weighted by time as in `queue_length`.

-- Points have rank, pid, track, ts, level, and a position that orders those of one moment.
CREATE MACRO _hta_held(points) AS TABLE
SELECT
    rank, track, level,
    coalesce(lead(ts) OVER (PARTITION BY rank, pid, track ORDER BY ts, position) - ts, 0) AS held
FROM query_table(points);

CREATE MACRO _hta_described(points, lowest) AS TABLE
WITH ranked AS (
    SELECT
        *,
        held / nullif(sum(held) OVER whole, 0) AS weight,
        sum(held) OVER (whole ORDER BY level) / nullif(sum(held) OVER whole, 0) AS reached
    FROM _hta_held(points)
    WHERE level > lowest
    WINDOW whole AS (PARTITION BY rank, track)
)

SELECT
    rank, track,
    count(*)::DOUBLE AS "count",
    sum(weight * level) AS mean,
    sqrt(abs(sum(weight * level * level) - mean * mean)) AS std,
    min(level)::DOUBLE AS "min",
    min(level::DOUBLE) FILTER (reached >= 0.25) AS "25%",
    min(level::DOUBLE) FILTER (reached >= 0.5) AS "50%",
    min(level::DOUBLE) FILTER (reached >= 0.75) AS "75%",
    max(level)::DOUBLE AS "max"
FROM ranked
GROUP BY rank, track
ORDER BY rank, track;

CREATE MACRO _hta_blocked(points, capacity) AS TABLE
SELECT
    rank,
    track AS stream,
    sum(held) FILTER (level >= capacity) AS duration_at_max_queue_length,
    duration_at_max_queue_length / nullif(sum(held), 0) AS relative_duration_at_max_queue_length
FROM _hta_held(points)
GROUP BY rank, track
HAVING max(level) >= capacity
ORDER BY rank, track;
