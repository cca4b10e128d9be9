-- summary: From the tables of an Nsight Systems export to rows of `events`, as Kineto writes them.

-- `prefix` starts the names of the copied tables, which do not exist when these are defined.

-- A global id holds the machine, then 24 bits of process, then 24 of thread.
CREATE MACRO _nsys_process(global_id) AS global_id >> 24;

CREATE MACRO _nsys_low_bits(id) AS id & 16777215;

-- A mark, or a push/pop or start/end range. Other rows name domains and categories.
CREATE MACRO _nsys_is_timed(event_type) AS coalesce(event_type IN (34, 59, 60), true);

-- Beyond the year 2096 a time is garbage. Exports made with --ts-normalize need no origin.
CREATE MACRO _nsys_time(at_ns, origin_ns) AS
    CASE
        WHEN at_ns BETWEEN -1000000000000000000 AND 1000000000000000000 THEN at_ns + origin_ns
        WHEN at_ns BETWEEN 0 AND 4000000000000000000 THEN at_ns
    END;

CREATE MACRO _nsys_memory(kind) AS
    CASE kind
        WHEN 0 THEN 'Pageable' WHEN 1 THEN 'Pinned' WHEN 2 THEN 'Device' WHEN 3 THEN 'Array'
        WHEN 4 THEN 'Managed' WHEN 5 THEN 'Device Static' WHEN 6 THEN 'Managed Static'
        ELSE 'Unknown'
    END;

CREATE MACRO _nsys_direction(kind) AS
    CASE kind
        WHEN 1 THEN 'HtoD' WHEN 2 THEN 'DtoH' WHEN 3 THEN 'HtoA' WHEN 4 THEN 'AtoH'
        WHEN 5 THEN 'AtoA' WHEN 6 THEN 'AtoD' WHEN 7 THEN 'DtoA' WHEN 8 THEN 'DtoD'
        WHEN 9 THEN 'HtoH' WHEN 10 THEN 'PtoP' WHEN 11 THEN 'HtoD' WHEN 12 THEN 'DtoH'
        WHEN 13 THEN 'DtoD'
        ELSE 'Unknown'
    END;

CREATE MACRO _nsys_xla_rank(thread_name) AS try_cast(regexp_extract(thread_name, '^XlaLauncher:#global=(\d+)', 1) AS INTEGER);

CREATE MACRO _nsys_processes(prefix) AS TABLE
WITH seen AS (
    SELECT globalPid AS id, 'gpu' AS kind FROM query_table(prefix || 'kernels')
    UNION ALL SELECT globalPid, 'gpu' FROM query_table(prefix || 'copies')
    UNION ALL SELECT globalPid, 'gpu' FROM query_table(prefix || 'memsets')
    UNION ALL SELECT globalPid, 'graph' FROM query_table(prefix || 'graphs')
    UNION ALL SELECT globalTid, 'host' FROM query_table(prefix || 'calls')
    UNION ALL SELECT globalTid, 'host' FROM query_table(prefix || 'ranges') WHERE _nsys_is_timed(eventType)
),

counted AS (
    SELECT
        coalesce(_nsys_process(id), 0) AS process,
        count(*) AS events,
        count(*) FILTER (kind = 'graph') AS graphs,
        bool_or(kind <> 'host') AS has_gpu_work
    FROM seen
    GROUP BY ALL
),

mpi AS (
    SELECT _nsys_process(globalTid) AS process, min(rank) AS mpi_rank
    FROM query_table(prefix || 'mpi_ranks')
    WHERE rank BETWEEN 0 AND 2147483647
    GROUP BY ALL
),

xla AS (
    SELECT
        _nsys_process(t.globalTid) AS process,
        min(_nsys_xla_rank(s.value)) AS xla_rank
    FROM query_table(prefix || 'threads') AS t
    INNER JOIN query_table(prefix || 'strings') AS s ON t.nameId = s.id
    GROUP BY ALL
)

SELECT *, _nsys_low_bits(process) AS pid
FROM counted
LEFT JOIN mpi USING (process)
LEFT JOIN xla USING (process)
ORDER BY process;

-- CUDA_VISIBLE_DEVICES gives each process its own numbering of the machine's GPUs.
CREATE MACRO _nsys_devices(prefix, wanted_pid) AS TABLE
WITH own AS (FROM query_table(prefix || 'cuda_devices') WHERE pid = wanted_pid),

numbered AS (
    SELECT DISTINCT ON (device) g.*, coalesce(own.cudaId, g.cuDevice, g.id) AS device
    FROM query_table(prefix || 'gpus') AS g
    LEFT JOIN own ON g.id = own.gpuId
    WHERE own.gpuId IS NOT NULL OR NOT EXISTS (FROM own)
    ORDER BY device, g.id
)

SELECT to_json(list({
    'id': device, 'name': name, 'totalGlobalMem': totalMemory, 'numSms': smCount,
    'computeMajor': computeMajor, 'computeMinor': computeMinor
} ORDER BY device)) AS properties
FROM numbered;

CREATE MACRO _nsys_own(source, wanted) AS TABLE
FROM query_table(source) WHERE coalesce(_nsys_process(COLUMNS('^global[PT]id$')), 0) = wanted;

-- PyTorch's emit_nvtx writes `aten::mm, seq = 7, op_id = 9, sizes = [[2, 3], [3, 4]]`.
CREATE MACRO _nsys_labels(prefix, wanted) AS TABLE
WITH written AS (
    SELECT r.*, coalesce(r.text, s.value) AS label
    FROM _nsys_own(prefix || 'ranges', wanted) AS r
    LEFT JOIN query_table(prefix || 'strings') AS s ON r.textId = s.id
    WHERE _nsys_is_timed(r.eventType)
),

parsed AS (
    SELECT
        *,
        regexp_replace(label, ', (seq|op_id) = \d+(,.*)?$', '') AS name,
        try_cast(regexp_extract(label, ', seq = (\d+)', 1) AS BIGINT) AS seq,
        try_cast(regexp_extract(label, ', op_id = (\d+)', 1) AS BIGINT) AS op_id,
        try_cast(regexp_extract(label, ', sizes = (\[[\[\]\d, ]{0,400}\])', 1) AS JSON) AS sizes
    FROM written
)

SELECT
    if(eventType = 34, 'i', 'X') AS phase,
    if(name <> label AND _is_user_label(name), 'cpu_op', 'user_annotation') AS category,
    name, start, "end", globalTid,
    op_id AS external_id,
    -- Merging drops the NULLs.
    json_merge_patch('{}', json_object(
        'External id', op_id, 'Sequence number', seq, 'Input Dims', sizes,
        'Fwd thread id', if(seq IS NULL, NULL, regexp_matches(name, 'Backward\d*$')::INTEGER)
    )) AS args
FROM parsed;

CREATE MACRO _nsys_on_device(prefix, wanted, labels) AS TABLE
-- NCCL's own ranges come between PyTorch's label and the launch, so the kernel carries the name.
WITH collectives AS (
    SELECT c.correlationId, min(l.name[6:]) AS collective
    FROM _nsys_own(prefix || 'calls', wanted) AS c
    ASOF INNER JOIN (FROM query_table(labels) WHERE starts_with(name, 'nccl:')) AS l
        ON c.globalTid = l.globalTid AND c.start >= l.start
    WHERE c.start < l."end"
    GROUP BY ALL
),

-- Sync records can say device 0 on any device, but their context is right.
contexts AS (
    SELECT contextId, min(deviceId) AS deviceId
    FROM (
        SELECT contextId, deviceId FROM _nsys_own(prefix || 'kernels', wanted)
        UNION ALL
        SELECT contextId, deviceId FROM _nsys_own(prefix || 'graphs', wanted)
    )
    GROUP BY ALL
)

SELECT
    k.*, 'kernel' AS category, s.value AS name,
    json_object(
        'grid', [gridX, gridY, gridZ], 'block', [blockX, blockY, blockZ],
        'registers per thread', registersPerThread,
        'shared memory', try(staticSharedMemory + dynamicSharedMemory),
        'graph node id', graphNodeId,
        'Collective name', if(contains(s.value, 'nccl'), c.collective, NULL)
    ) AS own_args
FROM _nsys_own(prefix || 'kernels', wanted) AS k
LEFT JOIN query_table(prefix || 'strings') AS s ON coalesce(k.demangledName, k.shortName) = s.id
LEFT JOIN collectives AS c ON k.correlationId = c.correlationId
UNION ALL BY NAME
SELECT
    *, 'kernel' AS category, _whole_graph_name(graphId) AS name,
    json_object('graph id', graphId) AS own_args
FROM _nsys_own(prefix || 'graphs', wanted)
UNION ALL BY NAME
SELECT
    *, 'gpu_memcpy' AS category,
    format(
        'Memcpy {} ({} -> {})', _nsys_direction(copyKind), _nsys_memory(srcKind), _nsys_memory(dstKind)
    ) AS name,
    json_object('bytes', bytes) AS own_args
FROM _nsys_own(prefix || 'copies', wanted)
UNION ALL BY NAME
SELECT
    *, 'gpu_memset' AS category, format('Memset ({})', _nsys_memory(memKind)) AS name,
    json_object('bytes', bytes) AS own_args
FROM _nsys_own(prefix || 'memsets', wanted)
UNION ALL BY NAME
-- Correlation ids rise with time, so this finds the event's latest recording.
SELECT
    s.* REPLACE (coalesce(contexts.deviceId, s.deviceId) AS deviceId),
    'cuda_sync' AS category,
    CASE s.syncType
        WHEN 1 THEN 'Event Sync' WHEN 2 THEN 'Stream Wait Event'
        WHEN 3 THEN 'Stream Sync' WHEN 4 THEN 'Context Sync'
        ELSE 'Unknown Sync'
    END AS name,
    json_object(
        'wait_on_stream', e.streamId, 'wait_on_cuda_event_record_corr_id', e.correlationId
    ) AS own_args
FROM _nsys_own(prefix || 'syncs', wanted) AS s
ASOF LEFT JOIN _nsys_own(prefix || 'cuda_events', wanted) AS e
    ON s.eventId = e.eventId AND s.correlationId > e.correlationId
LEFT JOIN contexts ON s.contextId = contexts.contextId;

CREATE MACRO _nsys_events(prefix, wanted, trace) AS TABLE
WITH labels AS MATERIALIZED (FROM _nsys_labels(prefix, wanted)),

on_host AS (
    FROM labels
    UNION ALL BY NAME
    SELECT
        'X' AS phase,
        if(c.eventClass = 1, 'cuda_driver', 'cuda_runtime') AS category,
        regexp_replace(s.value, '_v\d{4,}$', '') AS name,
        c.start, c."end", c.globalTid,
        c.correlationId AS correlation,
        json_object('correlation', c.correlationId) AS args
    FROM _nsys_own(prefix || 'calls', wanted) AS c
    LEFT JOIN query_table(prefix || 'strings') AS s ON c.nameId = s.id
),

track_names AS (
    SELECT 'thread_name' AS name, t.globalTid, json_object('name', max(s.value)) AS args
    FROM (FROM query_table(prefix || 'threads') SEMI JOIN on_host USING (globalTid)) AS t
    INNER JOIN query_table(prefix || 'strings') AS s ON t.nameId = s.id
    GROUP BY t.globalTid
    UNION ALL
    SELECT 'process_name', globalPid, json_object('name', name)
    FROM _nsys_own(prefix || 'programs', wanted)
),

together AS (
    SELECT *, _nsys_low_bits(wanted::BIGINT) AS pid, _nsys_low_bits(globalTid) AS tid
    FROM (FROM on_host UNION ALL BY NAME SELECT *, 'M' AS phase FROM track_names)
    UNION ALL BY NAME
    SELECT
        'X' AS phase, category, name, start, "end",
        correlationId AS correlation,
        try_cast(deviceId AS INTEGER) AS device,
        if(streamId IN (-1, 4294967295), NULL, streamId) AS stream,
        deviceId AS pid,
        coalesce(stream, -1) AS tid,
        json_merge_patch('{}', json_object(
            'device', deviceId, 'context', contextId, 'stream', stream, 'correlation', correlationId
        ), own_args) AS args
    FROM _nsys_on_device(prefix, wanted, 'labels')
),

origin AS (
    SELECT coalesce(min(utcEpochNs), 0) AS origin_ns
    FROM query_table(prefix || 'origin')
    WHERE utcEpochNs BETWEEN 0 AND 3000000000000000000
)

SELECT
    trace AS trace_id,
    row_number() OVER (ORDER BY start NULLS FIRST, "end" DESC, category DESC, tid, name) - 1
        AS event_id,
    phase, category, name, pid, tid,
    _nsys_time(start, origin_ns) AS start_ns,
    if(phase = 'X' AND "end" >= start AND start_ns IS NOT NULL, _nsys_time("end", origin_ns), NULL)
        AS end_ns,
    end_ns - start_ns AS duration_ns,
    correlation, external_id, device, stream,
    NULL AS flow_id,
    if(phase = 'i', 't', NULL) AS binding,
    args
FROM together, origin
ORDER BY event_id;
