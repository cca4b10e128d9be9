-- summary: From a chunk of Trace Event JSON to rows of `events`.

-- DECIMAL keeps nanoseconds that DOUBLE would round away.
CREATE MACRO _read_chunk(paths) AS TABLE
SELECT * FROM read_json(
    paths, format = 'array', compression = 'uncompressed', hive_partitioning = false,
    maximum_object_size = 33554432,
    columns = {
        ph: 'VARCHAR', cat: 'VARCHAR', name: 'VARCHAR', pid: 'VARCHAR', tid: 'VARCHAR',
        ts: 'DECIMAL(20,3)', dur: 'DECIMAL(20,3)', id: 'VARCHAR', bp: 'VARCHAR', s: 'VARCHAR',
        args: 'JSON'
    }
);

-- Exact, and in 64-bit arithmetic: multiplying the 128-bit decimal takes five times as long.
CREATE MACRO _narrow_to_ns(us) AS trunc(us)::BIGINT * 1000 + (us % 1 * 1000)::BIGINT;

CREATE MACRO _microseconds_to_ns(us) AS
    CASE
        WHEN us BETWEEN -999999999999999 AND 999999999999999 THEN _narrow_to_ns(us::DECIMAL(18, 3))
        WHEN us BETWEEN 999999999999999 AND 2899999999999999
            THEN _narrow_to_ns((us - 1900000000000000)::DECIMAL(18, 3)) + 1900000000000000000
    END;

-- The columns that the native scanner gives too.
CREATE MACRO _lifted(chunk) AS TABLE
SELECT
    ph, cat,
    CASE
        WHEN _is_mangled_path(cat, name)
            THEN replace(replace(replace(replace(replace(
                name, chr(8), '\b'), chr(9), '\t'), chr(10), '\n'), chr(12), '\f'), chr(13), '\r')
        ELSE name
    END AS name,
    pid, tid, id, bp, s, _microseconds_to_ns(ts) AS ts_ns, _microseconds_to_ns(dur) AS dur_ns, args,
    hot[1] AS correlation, hot[2] AS external_id, hot[3] AS old_external_id, hot[4] AS stream,
    hot[5] AS device, hot[6] AS in_device,
    ts IS NOT NULL AS has_ts, dur IS NOT NULL AS has_dur
FROM (
    SELECT
        *,
        args ->> [
            '$.correlation', '$."External id"', '$."external id"', '$.stream', '$.device', '$.inDevice'
        ] AS hot
    FROM query_table(chunk)
);

-- Kineto's name for a copy that Cuspy describes in its arguments.
CREATE MACRO _described_copy(args) AS
    replace(replace(replace(
        format('Memcpy {} ({} -> {})', args ->> 'copy kind', args ->> 'src kind', args ->> 'dst kind'),
        'pageable', 'Pageable'), 'pinned', 'Pinned'), 'device', 'Device');

CREATE MACRO _events(lifted, trace, first_event_id, base_ns) AS TABLE
WITH named AS (
    SELECT
        *,
        row_number() OVER () - 1 + first_event_id AS event_id,
        CASE
            WHEN cat IN ('Operator', 'cpu_op')
                THEN if(_is_profiler_step(name), 'user_annotation', 'cpu_op')
            WHEN cat = 'Runtime' THEN 'cuda_runtime'
            WHEN cat = 'Kernel' THEN 'kernel'
            WHEN cat = 'Memcpy' THEN 'gpu_memcpy'
            WHEN cat = 'Memset' THEN 'gpu_memset'
            WHEN cat IN ('async', 'async_gpu', 'async_cpu_to_gpu') THEN 'ac2g'
            WHEN cat IS NULL AND name = '[memory]' THEN 'cpu_instant_event'
            -- jax.profiler.StepTraceAnnotation, under any name.
            WHEN cat IS NULL AND contains(args, '"step_num"') THEN 'step_marker'
            ELSE cat
        END AS category,
        coalesce(ph, if(has_dur, 'X', NULL)) AS phase
    FROM query_table(lifted)
),

timed AS (
    SELECT
        *,
        CASE
            -- The profiler writes zeros for a kernel whose times it lost.
            WHEN ts_ns = 0 AND dur_ns = 0 AND _is_gpu_work(category) THEN NULL
            -- Beyond the year 2096 a time is garbage, and sums would overflow.
            WHEN ts_ns BETWEEN -1000000000000000000 AND 4000000000000000000 - base_ns::BIGINT
                THEN ts_ns + base_ns::BIGINT
        END AS start_ns,
        CASE WHEN dur_ns BETWEEN 0 AND 1000000000000000000 THEN dur_ns END AS length_ns,
        coalesce(_is_on_device(category), false) AS is_on_device,
        try_cast(stream AS BIGINT) AS stream_arg
    FROM named
    WHERE ph IS NOT NULL OR name IS NOT NULL OR has_ts OR args IS NOT NULL
)

SELECT
    trace AS trace_id,
    event_id,
    phase,
    category,
    CASE WHEN name = 'Memcpy' AND category = 'gpu_memcpy' THEN coalesce(_described_copy(args), name) ELSE name END AS name,
    pid,
    tid,
    start_ns,
    start_ns + length_ns AS end_ns,
    CASE WHEN start_ns IS NOT NULL THEN length_ns END AS duration_ns,
    try_cast(correlation AS BIGINT) AS correlation,
    try_cast(coalesce(external_id, old_external_id) AS BIGINT) AS external_id,
    CASE
        WHEN is_on_device
            THEN coalesce(try_cast(coalesce(device, in_device) AS INTEGER), try_cast(pid AS INTEGER))
    END AS device,
    CASE
        WHEN NOT is_on_device THEN NULL
        WHEN stream_arg IS NOT NULL
            THEN if(stream_arg IN (-1, 4294967295), NULL, stream_arg)
        -- MTIA's tid is a hardware queue, not a stream.
        WHEN category IN ('kernel', 'gpu_memcpy', 'gpu_memset', 'gpu_user_annotation')
            THEN try_cast(replace(tid, 'stream ', '') AS BIGINT)
    END AS stream,
    CASE WHEN ends_with(id, '.0') THEN id[:-3] ELSE id END AS flow_id,
    coalesce(bp, s) AS binding,
    args
FROM timed;

CREATE MACRO _flatten(chunk, trace, first_event_id, base_ns) AS TABLE
WITH lifted AS (FROM _lifted(chunk))

FROM _events('lifted', trace, first_event_id, base_ns);

CREATE MACRO _flatten_scanned(chunk, trace, first_event_id, base_ns) AS TABLE
WITH lifted AS (SELECT *, ts_ns IS NOT NULL AS has_ts, dur_ns IS NOT NULL AS has_dur FROM query_table(chunk))

FROM _events('lifted', trace, first_event_id, base_ns);
