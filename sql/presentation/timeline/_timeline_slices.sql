-- summary: Each span with a pid and tid under which slices nest, as viewers demand. A span that
--   crosses an earlier one, or a kernel that overlaps one, takes the first extra lane that is free.
-- scope: run
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: kind VARCHAR The kind of span.
-- column: device INTEGER GPU index on that rank's host.
-- column: source_pid VARCHAR The recorded process.
-- column: source_tid VARCHAR The recorded thread.
-- column: track BIGINT What its row in the viewer shows.
-- column: lane BIGINT Its row within the track.
-- column: pid BIGINT Its process in the viewer.
-- column: tid BIGINT Its thread in the viewer.
WITH RECURSIVE spans AS MATERIALIZED (FROM _timeline_spans),

-- A span crosses one that ends inside it but began before it. Kernels may not even nest.
contenders AS (
    SELECT run, track, trace_id, event_id, start_ns, end_ns, (kind <> 'stream')::INTEGER AS first_lane
    FROM spans
    QUALIFY kind = 'stream' OR (end_ns - start_ns > 1 AND start_ns > min(start_ns) OVER (
        PARTITION BY run, track ORDER BY end_ns
        RANGE BETWEEN greatest(end_ns - start_ns - 1, 1) PRECEDING AND 1 PRECEDING
    ))
),

reached AS (
    SELECT
        *,
        row_number() OVER (ORDER BY run, track, start_ns, end_ns, trace_id, event_id) AS position,
        coalesce(start_ns < max(end_ns) OVER (
            PARTITION BY run, track ORDER BY start_ns, end_ns, trace_id, event_id
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ), false) AS is_overlapping
    FROM contenders
),

queue AS MATERIALIZED (FROM reached),

-- Every chain of overlaps is dealt out at once, a span at a time.
dealt (position, lane, lane_ends) AS (
    SELECT position, 1::BIGINT, [end_ns] FROM queue WHERE NOT is_overlapping
    UNION ALL
    SELECT
        q.position,
        list_position(
            list_transform(d.lane_ends || [q.start_ns], lambda ns: ns <= q.start_ns), true
        )::BIGINT AS free,
        d.lane_ends[:free - 1] || [q.end_ns] || d.lane_ends[free + 1:]
    FROM dealt AS d
    INNER JOIN queue AS q ON d.position + 1 = q.position
    WHERE q.is_overlapping
),

lanes AS (
    SELECT trace_id, event_id, first_lane + lane - 1 AS lane
    FROM dealt
    INNER JOIN queue USING (position)
),

placed AS (
    SELECT
        spans.*,
        coalesce(lanes.lane, 0) AS lane,
        -- Process 1 is the critical path.
        1 + dense_rank() OVER (PARTITION BY run ORDER BY rank, device NULLS FIRST) AS pid
    FROM spans
    LEFT JOIN lanes USING (trace_id, event_id)
)

-- Viewers take a tid to be unique on the machine, and one equal to a pid for a main thread.
SELECT *, 1000000 + dense_rank() OVER (PARTITION BY run ORDER BY track, lane) AS tid
FROM placed;
