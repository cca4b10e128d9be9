-- summary: Each allocation and free that a `[memory]` event reports, in order on its device.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, event_id
WITH reported AS (
    SELECT
        run, rank, trace_id, event_id, pid, tid,
        start_ns AS at_ns,
        start_ns AS step_at_ns,
        if(
            (args ->> 'Device Type') = '0', NULL,
            nullif(try_cast(args ->> 'Device Id' AS INTEGER), -1)
        ) AS device,
        args ->> 'Addr' AS address,
        try_cast(args ->> 'Bytes' AS BIGINT) AS change_bytes,
        try_cast(args ->> 'Total Allocated' AS BIGINT) AS stated_bytes,
        try_cast(args ->> 'Total Reserved' AS BIGINT) AS reserved_bytes
    FROM events
    WHERE name = '[memory]' AND start_ns IS NOT NULL
),

counted AS (
    SELECT
        * EXCLUDE (stated_bytes, reserved_bytes),
        row_number() OVER in_time AS position,
        -- Old profilers state no total.
        coalesce(nullif(stated_bytes, -1), try_cast(sum(change_bytes) OVER in_time AS BIGINT))
            AS allocated_bytes,
        if(device IS NULL, NULL, nullif(reserved_bytes, -1)) AS reserved_bytes
    FROM reported
    WHERE change_bytes IS NOT NULL
    WINDOW in_time AS (
        PARTITION BY trace_id, device ORDER BY at_ns, event_id ROWS UNBOUNDED PRECEDING
    )
),

step_spans AS (SELECT * FROM _step_spans)

SELECT * FROM _with_step('counted', 'step_spans');
