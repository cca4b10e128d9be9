-- summary: The groups of any world but the one that is judged. After another `init_process_group`, names
--   and sequence numbers start anew, while a group's local number does not. The newest world is judged,
--   unless a rank still waits in the one before.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, trace_id, process_group, local_group_id
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: process_group VARCHAR The group's name.
-- column: local_group_id BIGINT The group's number on this rank only.
WITH used AS MATERIALIZED (
    SELECT
        run, trace_id, process_group, local_group_id,
        split_part(any_value(name), ':', 1) AS backend,
        min(first_ns) AS first_ns,
        max(last_ns) AS last_ns,
        max(last_seq) AS last_seq,
        arg_max(is_done, last_record_id) AS is_over
    FROM _dump_tallies
    SEMI JOIN (FROM sources WHERE NOT is_superseded) USING (trace_id)
    GROUP BY run, trace_id, process_group, local_group_id
),

-- Only a name that is a counter shows a new world: a hashed one can recur at any time.
renewals AS MATERIALIZED (
    SELECT
        run, trace_id, backend, process_group, local_group_id AS new_id,
        if(process_group = '0', local_group_id, lag(local_group_id) OVER alike + 1) AS least_id,
        lag(last_ns) OVER alike AS ended_ns
    FROM used
    WHERE try_cast(process_group AS INTEGER) IS NOT NULL
    WINDOW alike AS (PARTITION BY trace_id, backend, process_group ORDER BY local_group_id)
    QUALIFY row_number() OVER alike > 1
),

-- How many worlds its process has begun since.
aged AS MATERIALIZED (
    SELECT u.*, coalesce(max(renewed), 0) AS age
    FROM used AS u
    LEFT JOIN (
        SELECT trace_id, backend, g.local_group_id, count(*) AS renewed
        FROM (SELECT DISTINCT trace_id, backend, local_group_id FROM used) AS g
        INNER JOIN renewals USING (trace_id, backend)
        WHERE g.local_group_id < least_id
        GROUP BY trace_id, backend, g.local_group_id, process_group
    ) USING (trace_id, backend, local_group_id)
    GROUP BY ALL
),

-- Numbers can differ between ranks and clocks can drift, so both must show it.
behind AS MATERIALIZED (
    SELECT DISTINCT trace_id
    FROM aged
    INNER JOIN (
        SELECT run, backend, process_group, max(new_id) AS new_id, max(ended_ns) AS ended_ns FROM renewals GROUP BY ALL
    ) USING (run, backend, process_group)
    WHERE age = 0 AND local_group_id < new_id AND first_ns <= ended_ns
),

worlds AS MATERIALIZED (SELECT *, age + (trace_id IN (FROM behind))::INTEGER AS world FROM aged),

still_waiting AS (
    SELECT run
    FROM worlds
    WHERE world = 1
    GROUP BY run, backend, process_group
    HAVING bool_or(age = 0 AND NOT is_over) OR max(last_seq) FILTER (age = 0) > min(last_seq) FILTER (age = 1)
)

SELECT run, trace_id, process_group, local_group_id FROM worlds WHERE world <> (run IN (FROM still_waiting))::INTEGER;
