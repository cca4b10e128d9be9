-- summary: Call sites whose live bytes rise from step to step, or from snapshot to snapshot.
-- scope: rank
-- requires: snapshot
-- stored: yes
-- grain: run, rank, device, call_site
-- caveat: A site must never fall, rise at least twice, and still rise near the end. So it takes
--   three steps or snapshots, and state that appears once is no growth. A tensor that only gets
--   larger must do so four times, as batches vary. Over nine or more, a site may give back up to half
--   of what it adds, a little at a time, if it gains tensors in each third.
-- caveat: A cache that is still filling looks the same as a leak.
-- caveat: Where a rank was restarted, each site is shown for the last attempt in which it grows.
-- empty: Nothing grows in the run's memory snapshots, or they span fewer than three steps and are fewer
--   than three. Profiler traces have no call sites; `findings` and `memory_series` show their growth.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: device INTEGER GPU index on that rank's host.
-- column: call_site VARCHAR The first frame outside PyTorch.
-- column: basis VARCHAR `step` or `snapshot`: what the points are.
-- column: points BIGINT How many were compared.
-- column: first_bytes BIGINT Live at the first.
-- column: last_bytes BIGINT Live at the last.
-- column: growth_bytes BIGINT The difference.
-- column: point_growth_bytes BIGINT That for each step or snapshot. Where the first rise comes late, or is
--   nearly all of it, the rate after that rise.
-- column: is_inferred BOOLEAN Whether the steps were inferred from stacks.
-- column: trace_id VARCHAR The snapshot, or the last of them.
-- check: growth_bytes > 0 AND points >= 3
WITH attempts AS MATERIALIZED (SELECT trace_id, attempt, snapshot FROM _snapshot_attempts),

steps AS (
    SELECT run, rank, trace_id, device, max(point) AS points, any_value(is_inferred) AS is_inferred
    FROM _snapshot_steps
    GROUP BY ALL
),

-- A change counts at the first point after it.
stepped AS MATERIALIZED (
    SELECT c.trace_id, c.device, c.call_site, c.size_bytes, c.sign, c.born_id, s.point
    FROM (
        SELECT *, unnest([born_id, died_id]) AS record_id, unnest([1, -1]) AS sign
        FROM _lifetimes
        SEMI JOIN (FROM steps WHERE points >= 3) USING (trace_id, device)
    ) AS c
    ASOF INNER JOIN _snapshot_steps AS s ON c.trace_id = s.trace_id AND c.device = s.device AND c.record_id < s.record_id
),

-- A site can be replacing tensors from before the history, whose stacks are lost. If its sizes vary,
-- so did theirs.
replaced AS (
    SELECT trace_id, device, call_site, sum(old.freed_bytes) AS freed_bytes, max(old.last_point) AS last_replaced
    FROM (
        SELECT
            trace_id, device, call_site, min(size_bytes) AS least_bytes, max(size_bytes) AS most_bytes,
            if(least_bytes = most_bytes, 1.0, 2.0) AS leeway
        FROM stepped
        WHERE born_id >= 0
        GROUP BY trace_id, device, call_site
    )
    INNER JOIN (
        SELECT trace_id, device, size_bytes, sum(size_bytes) AS freed_bytes, max(point) AS last_point
        FROM stepped
        WHERE born_id < 0 AND point > 1
        GROUP BY ALL
    ) AS old USING (trace_id, device)
    WHERE size_bytes BETWEEN least_bytes / leeway AND most_bytes * leeway::DOUBLE
    GROUP BY ALL
),

kept AS MATERIALIZED (
    SELECT l.*, attempt, snapshot
    FROM _lifetimes AS l
    INNER JOIN attempts USING (trace_id)
    WHERE died_id IS NULL
),

-- Snapshots of one process share the blocks of its weights.
series AS (
    SELECT run, rank, attempt, device, max(snapshot) AS points, arg_max(trace_id, snapshot) AS trace_id
    FROM (SELECT *, count(*) OVER (PARTITION BY run, rank, attempt, device, address, size_bytes) AS seen FROM kept)
    GROUP BY ALL
    HAVING max(seen) = points
),

changes AS (
    SELECT
        run, rank, trace_id, device, call_site, 'step' AS basis, points, is_inferred, point,
        sum(sign * size_bytes) AS change_bytes,
        sum(sign) AS change_count
    FROM stepped
    INNER JOIN steps USING (trace_id, device)
    GROUP BY ALL
    UNION ALL
    SELECT run, rank, series.trace_id, device, call_site, 'snapshot', points, false, point, sum(sign * size_bytes), sum(sign)
    FROM (SELECT *, unnest([snapshot, snapshot + 1]) AS point, unnest([1, -1]) AS sign FROM kept) AS k
    INNER JOIN series USING (run, rank, attempt, device)
    WHERE point <= points
    GROUP BY ALL
),

trends AS (
    SELECT
        run, rank, trace_id, device, call_site, basis, points, is_inferred,
        coalesce(sum(change_bytes) FILTER (point = 1), 0) AS first_bytes,
        sum(change_bytes) FILTER (point > 1) AS growth_bytes,
        list(point) FILTER (change_count > 0) AS rises,
        min(point) FILTER (point > 1 AND change_bytes > 0) AS onset,
        arg_min(change_bytes, point) FILTER (point > 1 AND change_bytes > 0) AS onset_bytes,
        (points - onset) / count(*) FILTER (point > 1 AND change_bytes > 0) AS spacing
    FROM changes
    GROUP BY run, rank, trace_id, device, call_site, basis, points, is_inferred
    HAVING
        growth_bytes > 0 AND (
            (
                min(change_count) FILTER (point > 1) >= 0
                AND count(*) FILTER (point > 1 AND change_count > 0) >= 2
                AND 3 * max(point) FILTER (change_count > 0) > 2 * points
                -- A buffer that has filled stays level for several of its usual pauses, and a fifth of the history.
                AND points - max(point) FILTER (change_count > 0)
                <= greatest(4 * points / count(*) FILTER (change_count > 0), points / 5)
            ) OR (
                points >= 9
                AND sum(change_count) FILTER (point > 1) >= sum(greatest(change_count, 0)) FILTER (point > 1) / 2
                AND -min(change_count) FILTER (point > 1) BETWEEN 1 AND sum(change_count) FILTER (point > 1) / 4
                AND sum(change_count) FILTER (point > 1 AND 3 * point <= points) > 0
                AND sum(change_count) FILTER (3 * point > points AND 3 * point <= 2 * points) > 0
                AND sum(change_count) FILTER (3 * point > 2 * points) > 0
            ) OR (
                min(change_bytes) FILTER (point > 1) >= 0
                AND count(*) FILTER (point > 1 AND change_bytes > 0 AND change_count = 0) >= 4
                AND 3 * max(point) FILTER (change_bytes > 0) > 2 * points
            )
        )
),

strongest AS (
    SELECT DISTINCT ON (run, rank, device, call_site) trends.*
    FROM trends
    INNER JOIN attempts USING (trace_id)
    LEFT JOIN replaced USING (trace_id, device, call_site)
    LEFT JOIN (SELECT DISTINCT trace_id, device, call_site, true AS has_older FROM kept WHERE born_id < 0)
        USING (trace_id, device, call_site)
    WHERE
        basis = 'snapshot' OR 2 * coalesce(freed_bytes, 0) < growth_bytes
        -- The first steps free much that is older. A site that keeps its own, and grows on, has not replaced those.
        OR (has_older AND last_replaced <= 3 AND len(list_filter(rises, lambda p: p > last_replaced)) >= 2)
    ORDER BY run, rank, device, call_site, attempt DESC, growth_bytes DESC, basis DESC, points DESC, trace_id
)

SELECT
    run, rank, device, call_site, basis, points,
    try_cast(first_bytes AS BIGINT) AS first_bytes,
    try_cast(first_bytes + growth_bytes AS BIGINT) AS last_bytes,
    try_cast(growth_bytes AS BIGINT) AS growth_bytes,
    try_cast(if(
        growth_bytes > onset_bytes AND (onset > 2 + 4 * spacing OR onset_bytes > 0.9 * growth_bytes),
        (growth_bytes - onset_bytes) // (points - onset), growth_bytes // (points - 1)
    ) AS BIGINT) AS point_growth_bytes,
    is_inferred, trace_id
FROM strongest
ORDER BY run, growth_bytes DESC, rank, device, call_site;
