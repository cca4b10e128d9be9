-- summary: The counters that each dump keeps for its groups.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, trace_id, local_group_id
-- caveat: After a send or receive NCCL keeps its count of those here, and gloo always counts
--   them in, so these numbers are not always sequence numbers of collectives. PyTorch 2.16 counts all calls, from 0.
-- empty: There are no flight-recorder dumps, or they are older than version 2.3.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The dump.
-- column: local_group_id BIGINT The group's number on this rank only.
-- column: process_group VARCHAR The group's name; NULL when it cannot be told.
-- column: is_group_inferred BOOLEAN Whether the name was paired by order, for want of an entry.
-- column: last_enqueued BIGINT The last number enqueued.
-- column: last_started BIGINT The last number started.
-- column: last_completed BIGINT The last number completed.
WITH listed AS (
    SELECT
        run, rank, trace_id,
        try_cast(unnest(json_keys(value)) AS BIGINT) AS local_group_id,
        unnest(value -> '$.*') AS counters
    FROM _metadata
    WHERE key = 'pg_status' AND json_type(value) = 'OBJECT'
),

-- Groups get their local numbers in the order of their creation, as do names that are counters.
names AS (
    SELECT
        trace_id,
        list_transform(json_keys(value), lambda name: try_cast(name AS BIGINT)) AS numbers,
        if(list_count(numbers) = len(numbers), list_sort(numbers), NULL) AS in_order
    FROM _metadata
    WHERE key = 'pg_config' AND json_type(value) = 'OBJECT'
),

used AS (
    SELECT trace_id, local_group_id, min(process_group) AS process_group
    FROM _dump_usage
    GROUP BY ALL
),

paired AS (
    SELECT
        listed.*,
        used.process_group AS seen_name,
        CASE
            WHEN count(*) OVER dump = len(in_order)
                THEN in_order[row_number() OVER (dump ORDER BY local_group_id)]
            -- Groups that were never used have no counters, but keep their numbers.
            WHEN max(local_group_id) OVER dump < len(in_order) THEN in_order[local_group_id + 1]
        END::VARCHAR AS paired_name
    FROM listed
    LEFT JOIN names USING (trace_id)
    LEFT JOIN used USING (trace_id, local_group_id)
    WHERE local_group_id >= 0
    WINDOW dump AS (PARTITION BY trace_id)
)

SELECT
    run, rank, trace_id, local_group_id,
    CASE
        WHEN seen_name IS NOT NULL THEN seen_name
        WHEN coalesce(bool_and(seen_name = paired_name) OVER (PARTITION BY trace_id), true)
            THEN paired_name
    END AS process_group,
    seen_name IS NULL AS is_group_inferred,
    nullif(try_cast(counters ->> 'last_enqueued_collective' AS BIGINT), -1) AS last_enqueued,
    nullif(try_cast(counters ->> 'last_started_collective' AS BIGINT), -1) AS last_started,
    nullif(try_cast(counters ->> 'last_completed_collective' AS BIGINT), -1) AS last_completed
FROM paired
ORDER BY run, rank, trace_id, local_group_id;
