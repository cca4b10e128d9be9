-- summary: GPU events with their kind, launch and step: `gpu_events` without the costly operator.
-- scope: rank
-- requires: rows of _span_names WHERE _is_gpu_work(category)
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: category VARCHAR As in `events`.
-- column: name VARCHAR Name as recorded.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: duration_ns BIGINT End minus start.
-- column: device INTEGER GPU index on that rank's host.
-- column: stream BIGINT Stream.
-- column: correlation BIGINT Shared with the launch.
-- column: external_id BIGINT Kineto's `External id`.
-- column: kind VARCHAR As in `gpu_events`.
-- column: launch_id BIGINT The call that launched it.
-- column: launch_name VARCHAR That call's name.
-- column: launch_start_ns BIGINT That call's start.
-- column: launch_end_ns BIGINT That call's end.
-- column: is_backlog BOOLEAN Whether it was launched before the recording.
-- column: step BIGINT Step number; NULL outside every step.
WITH work AS NOT MATERIALIZED (
    SELECT
        run, rank, trace_id, event_id, category, name, start_ns, end_ns, duration_ns,
        device, stream, correlation, external_id
    FROM events
    ANTI JOIN _graph_traces USING (trace_id)
    WHERE phase = 'X' AND end_ns IS NOT NULL AND _is_gpu_work(category)
),

kinds AS (
    SELECT w.run, w.category, w.name, arg_min(r.kind, r.position) AS kind
    FROM (SELECT DISTINCT run, category, name FROM _span_names WHERE _is_gpu_work(category)) AS w
    INNER JOIN kernel_rules_v1 AS r USING (run)
    -- DuckDB compiles a pattern from a table anew for every row, and one of them is long.
    WHERE coalesce(r.category = w.category, true) AND if(
        r.pattern = _library_kernels(), _is_library_kernel(w.name), regexp_matches(coalesce(w.name, ''), r.pattern)
    )
    GROUP BY ALL
),

-- A runtime call and the driver call inside it can share a correlation; the outer one launches.
launches AS (
    SELECT
        trace_id,
        correlation,
        arg_min(event_id, start_ns::HUGEINT * 4294967296 + event_id) AS launch_id,
        arg_min(name, start_ns::HUGEINT * 4294967296 + event_id) AS launch_name,
        min(start_ns) AS launch_start_ns,
        max(end_ns) AS launch_end_ns
    FROM events
    SEMI JOIN work USING (trace_id, correlation)
    WHERE phase = 'X' AND end_ns IS NOT NULL AND _is_api_call(category) AND correlation IS NOT NULL
    GROUP BY ALL
),

launched AS (
    SELECT
        w.*,
        k.kind,
        l.launch_id,
        l.launch_name,
        l.launch_start_ns,
        l.launch_end_ns
    FROM work AS w
    INNER JOIN kinds AS k
        ON w.run = k.run AND w.category = k.category AND w.name IS NOT DISTINCT FROM k.name
    LEFT JOIN launches AS l ON w.trace_id = l.trace_id AND w.correlation = l.correlation
),

first_launched AS (
    SELECT trace_id, device, stream, min(start_ns) AS first_ns
    FROM launched
    WHERE launch_id IS NOT NULL
    GROUP BY ALL
),

placed AS (
    SELECT
        w.*,
        coalesce(w.launch_id IS NULL AND w.start_ns < f.first_ns, false) AS is_backlog,
        if(is_backlog, NULL, coalesce(w.launch_start_ns, w.start_ns)) AS step_at_ns
    FROM launched AS w
    LEFT JOIN first_launched AS f
        ON w.trace_id = f.trace_id
        AND w.device IS NOT DISTINCT FROM f.device AND w.stream IS NOT DISTINCT FROM f.stream
),

step_spans AS (SELECT * FROM _step_spans)

SELECT * FROM _with_step('placed', 'step_spans');
