-- summary: The NVTX ranges of one nsys-jax process as modules and thunks. A `slot` is a device:
--   its global number, or -1 where no thread's name gives one.

CREATE MACRO _xla_attribute(name, wanted) AS
    nullif(regexp_extract(name, '[#,]' || wanted || '=([^,#]*)', 1), '');

-- XLA's own ranges. Dropping the others gives their time and their children to their parents.
CREATE MACRO _xla_ranges(recorded) AS TABLE
SELECT
    * EXCLUDE (stack) REPLACE (regexp_replace(name, '^(TSL)?:', '') AS name),
    list_filter(
        try_cast(regexp_extract_all(stack, '(\d+)(?:\.0)?', 1) AS BIGINT[]),
        lambda id: id <> range_id
    ) AS ancestors
FROM query_table(recorded)
WHERE
    range_id IS NOT NULL AND tid IS NOT NULL AND start_ns IS NOT NULL
    AND regexp_matches(name, '^(TSL:|:?Xla[A-Z]|:?Thunk:)');

CREATE MACRO _xla_launchers(threads, projected) AS TABLE
SELECT DISTINCT ON (tid)
    tid,
    try_cast(_xla_attribute(name, 'global') AS INTEGER) AS slot,
    try_cast(_xla_attribute(name, 'local') AS INTEGER) AS device
FROM query_table(threads)
WHERE
    starts_with(name, 'XlaLauncher:') AND slot >= 0
    AND pid IN (SELECT pid FROM query_table(projected))
ORDER BY tid, slot;

-- Modules and thunks, on their devices. Newer projections leave host times to the other report.
CREATE MACRO _xla_placed(projected, host, launchers) AS TABLE
SELECT
    row_number() OVER (ORDER BY r.range_id, r.tid, r.start_ns) AS id,
    r.name, r.pid, r.tid, r.range_id, r.ancestors, r.gpu_ops, r.start_ns,
    coalesce(r.end_ns, r.start_ns + r.duration_ns) AS end_ns,
    coalesce(r.host_start_ns, h.start_ns) AS host_start_ns,
    coalesce(r.host_start_ns + r.host_duration_ns, h.end_ns) AS host_end_ns,
    starts_with(r.name, 'XlaModule:') AS is_module,
    coalesce(l.slot, (SELECT min(slot) FROM query_table(launchers)), -1) AS slot
FROM _xla_ranges(projected) AS r
LEFT JOIN query_table(host) AS h ON r.tid = h.tid AND r.range_id = h.range_id AND r.name = h.name
LEFT JOIN query_table(launchers) AS l ON r.tid = l.tid
WHERE
    regexp_matches(r.name, '^(XlaModule|Thunk):')
    AND coalesce(r.duration_ns, r.end_ns - r.start_ns) >= 0;

-- Thunks with no thunk inside, each with the nearest module around it.
CREATE MACRO _xla_leaf_thunks(ranges) AS TABLE
WITH lineage AS (
    SELECT t.id, t.level, a.id AS ancestor_id, a.is_module
    FROM (
        SELECT id, tid, unnest(ancestors) AS range_id, generate_subscripts(ancestors, 1) AS level
        FROM query_table(ranges)
        WHERE NOT is_module
    ) AS t
    INNER JOIN query_table(ranges) AS a USING (tid, range_id)
),

owners AS (
    SELECT id, arg_max(ancestor_id, level) AS module_id FROM lineage WHERE is_module GROUP BY id
),

modules AS (
    SELECT
        id AS module_id,
        coalesce(_xla_attribute(name, 'hlo_module'), 'unknown') AS program,
        try_cast(_xla_attribute(name, 'program_id') AS BIGINT) AS program_id
    FROM query_table(ranges)
    WHERE is_module
)

SELECT
    id, pid, tid, slot, start_ns, end_ns, host_start_ns, host_end_ns, module_id, program, program_id,
    coalesce(_xla_attribute(name, 'hlo_op'), name) AS hlo_op,
    nullif(regexp_extract(name, '^Thunk:#name=(.*),hlo_op=', 1), '') AS source_op
FROM query_table(ranges)
INNER JOIN owners USING (id)
INNER JOIN modules USING (module_id)
WHERE id NOT IN (SELECT ancestor_id FROM lineage);

CREATE MACRO _xla_devices(thunks, launchers) AS TABLE
SELECT
    slot,
    nullif(slot, -1) AS rank,
    coalesce(min(device), 0) AS device,
    min(pid) AS pid,
    slot = min(slot) OVER () AS is_first
FROM query_table(thunks)
LEFT JOIN query_table(launchers) USING (slot)
GROUP BY slot
ORDER BY slot;

CREATE MACRO _xla_used_programs(thunks) AS TABLE
SELECT program_id, min(program) AS program, list(DISTINCT hlo_op) AS hlo_ops
FROM query_table(thunks)
WHERE program_id IS NOT NULL
GROUP BY program_id
ORDER BY program_id;
