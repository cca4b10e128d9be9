-- summary: Facts about one whole staged trace, and the corrections that need all of it.

CREATE MACRO _may_state_group_size(category, name) AS
    name = 'record_param_comms' OR (category = 'kernel' AND contains(name, 'ccl'));

CREATE MACRO _trace_facts(staged, base_ns) AS TABLE
-- Grouped first, so that each category is judged once and not for every event.
WITH kinds AS (
    SELECT
        phase, category,
        count(*) AS events,
        count(*) - count(start_ns) AS untimed,
        count(*) FILTER (start_ns IS NOT NULL AND end_ns IS NULL) AS unended,
        count(*) FILTER (_may_state_group_size(category, name)) AS sized_calls,
        min(start_ns) AS first_ns,
        max(start_ns) AS last_ns,
        max(coalesce(end_ns, start_ns)) AS reach_ns,
        min(start_ns) FILTER (start_ns > base_ns) AS first_nonzero_ns,
        max(end_ns) FILTER (start_ns = base_ns) AS zero_start_reach_ns,
        min(event_id) FILTER (pid IS NOT NULL) AS first_id,
        arg_min(pid, event_id) AS pid
    FROM query_table(staged)
    GROUP BY phase, category
)

SELECT
    sum(events) AS row_count,
    min(first_ns) FILTER (phase <> 'M') AS start_ns,
    -- A GPU still runs one recording's work when the host has begun the next.
    coalesce(
        max(last_ns) FILTER (phase = 'X' AND _is_on_host(category)), max(last_ns) FILTER (phase <> 'M')
    ) AS last_start_ns,
    max(reach_ns) FILTER (phase <> 'M') AS end_ns,
    min(first_nonzero_ns) FILTER (phase <> 'M') AS first_nonzero_ns,
    max(zero_start_reach_ns) AS zero_start_reach_ns,
    arg_min(pid, first_id) FILTER (phase = 'X' AND _is_on_host(category)) AS pid,
    sum(if(phase IN ('B', 'E'), events, 0)) AS halves,
    sum(if(phase = 'X' AND _is_gpu_work(category), events, 0)) AS gpu_events,
    sum(if(category = 'kernel', events, 0)) AS kernels,
    sum(sized_calls) AS sized_calls,
    sum(if(_is_api_call(category) OR category IN ('cpu_op', 'Trace'), events, 0)) AS kineto_events,
    sum(if(starts_with(category, 'critical_path_'), events, 0)) AS overlay_flows,
    sum(if(category = 'kernel', untimed, 0)) AS untimed_kernels,
    sum(if(phase IS DISTINCT FROM 'M' AND category IS DISTINCT FROM 'kernel', untimed, 0)) AS untimed_others,
    sum(if(phase = 'X', unended, 0)) AS unended
FROM kinds;

CREATE MACRO _viewer_devices(staged) AS TABLE
SELECT count(*) FROM (FROM query_table(staged) WHERE phase = 'M' AND name = 'process_name')
WHERE contains(args, '"/device:');

CREATE MACRO _begun_captures(staged) AS TABLE
SELECT count(*) FROM query_table(staged) WHERE if(_is_api_call(category), _begins_capture(name), false);

CREATE MACRO _kernels_without_launch(staged) AS TABLE
SELECT count(*) AS kernels
FROM (SELECT correlation FROM query_table(staged) WHERE category = 'kernel')
ANTI JOIN (
    SELECT correlation FROM query_table(staged) WHERE _is_api_call(category)
) USING (correlation);

-- On one thread and nesting level, a begin is followed by its own end.
CREATE MACRO _begin_end_pairs(staged) AS TABLE
WITH levelled AS (
    SELECT
        *,
        sum(if(phase = 'B', 1, -1)) OVER (PARTITION BY pid, tid ORDER BY start_ns, event_id)
        + (phase = 'E')::INTEGER AS level
    FROM query_table(staged)
    WHERE phase IN ('B', 'E') AND start_ns IS NOT NULL
)

SELECT
    event_id AS begin_id,
    lead(event_id) OVER same_level AS end_id,
    lead(start_ns) OVER same_level AS ended_ns,
    lead(args) OVER same_level AS end_args
FROM levelled
WINDOW same_level AS (PARTITION BY pid, tid, level ORDER BY start_ns, event_id)
QUALIFY phase = 'B' AND lead(phase) OVER same_level = 'E';

CREATE MACRO _joined_halves(part, pairs) AS TABLE
SELECT e.* REPLACE (
    if(p.begin_id IS NULL, e.phase, 'X') AS phase,
    coalesce(p.ended_ns, e.end_ns) AS end_ns,
    coalesce(p.ended_ns - e.start_ns, e.duration_ns) AS duration_ns,
    CASE
        WHEN p.end_args IS NULL THEN e.args
        ELSE json_merge_patch(coalesce(e.args, '{}'), p.end_args)
    END AS args
)
FROM query_table(part) AS e
LEFT JOIN query_table(pairs) AS p ON e.event_id = p.begin_id
ANTI JOIN query_table(pairs) AS closing ON e.event_id = closing.end_id
ORDER BY e.event_id;

-- Moves every time by `shift_ns`, and blanks those of events that start at `lost_ns`.
CREATE MACRO _retimed(part, shift_ns, lost_ns) AS TABLE
SELECT * REPLACE (
    if(start_ns = lost_ns, NULL, try(start_ns + shift_ns::BIGINT)) AS start_ns,
    if(start_ns = lost_ns, NULL, try(end_ns + shift_ns::BIGINT)) AS end_ns,
    if(start_ns = lost_ns, NULL, duration_ns) AS duration_ns
)
FROM query_table(part);

CREATE MACRO _odd_group_sizes(staged) AS TABLE
SELECT count(*) AS events
FROM (FROM query_table(staged) WHERE _may_state_group_size(category, name))
WHERE (args ->> 'Group size') IS NOT NULL AND _group_size(args ->> 'Group size') IS NULL;

-- HTA marks the events on a critical path, and by default drops the others.
CREATE MACRO _work_off_path(staged) AS TABLE
SELECT count(*) FROM query_table(staged)
WHERE phase = 'X' AND (_is_gpu_work(category) OR category = 'cpu_op') AND contains(args, '"critical"') IS NOT true;
