-- summary: The NVTX ranges of one nsys-jax process that belong to compilations.

-- The ranges of each compilation. What other threads did meanwhile hangs from its `launcher_id`:
-- the deepest range of the compiling thread that encloses it.
CREATE MACRO _xla_compile_ranges(host) AS TABLE
WITH ranges AS MATERIALIZED (
    SELECT
        tid, range_id, name, ancestors, start_ns, end_ns,
        row_number() OVER (ORDER BY start_ns, end_ns DESC, range_id, tid) AS id,
        starts_with(name, 'XlaCompile:') AS is_compile,
        starts_with(name, 'XlaAutotuner') AS is_autotuner
    FROM query_table(host)
    WHERE end_ns >= start_ns
),

lineage AS (
    SELECT
        r.id,
        arg_max(a.id, r.level) AS parent_id,
        arg_min(a.id, r.level) AS root_id,
        arg_min(a.id, r.level) FILTER (a.is_compile) AS compile_id,
        bool_or(a.is_autotuner) AS is_autotuning
    FROM (
        SELECT id, tid, unnest(ancestors) AS range_id, generate_subscripts(ancestors, 1) AS level
        FROM ranges
    ) AS r
    INNER JOIN ranges AS a USING (tid, range_id)
    GROUP BY r.id
),

tree AS MATERIALIZED (
    SELECT
        r.id, r.tid, r.name, r.start_ns, r.end_ns, r.is_autotuner, l.parent_id,
        coalesce(l.root_id, r.id) AS root_id,
        coalesce(l.compile_id, if(r.is_compile, r.id, NULL)) AS compile_id,
        coalesce(l.is_autotuning, false) AS is_autotuning
    FROM ranges AS r
    LEFT JOIN lineage AS l USING (id)
),

grafts AS (
    SELECT
        w.id AS root_id,
        max(m.id) AS launcher_id,
        arg_max(m.compile_id, m.id) AS compile_id,
        bool_or(m.is_autotuner) AS is_autotuning
    FROM (
        FROM tree
        WHERE parent_id IS NULL AND compile_id IS NULL AND NOT starts_with(name, 'XlaModule:')
    ) AS w
    INNER JOIN (FROM tree WHERE compile_id IS NOT NULL) AS m
        ON m.start_ns <= w.start_ns AND w.end_ns <= m.end_ns AND m.tid <> w.tid
    GROUP BY w.id
),

joined AS (
    SELECT
        t.id, t.tid, t.name, t.start_ns, t.end_ns,
        if(t.id = t.compile_id, NULL, coalesce(t.parent_id, g.launcher_id)) AS parent_id,
        if(t.compile_id IS NULL, g.launcher_id, NULL) AS launcher_id,
        coalesce(t.compile_id, g.compile_id) AS compile_id,
        t.is_autotuning OR coalesce(g.is_autotuning, false) AS is_autotuning
    FROM tree AS t
    LEFT JOIN grafts AS g USING (root_id)
    WHERE coalesce(t.compile_id, g.compile_id) IS NOT NULL
),

programs AS (
    SELECT
        compile_id,
        arg_min(_xla_attribute(name, 'module'), id) AS program,
        arg_min(try_cast(_xla_attribute(name, 'program_id') AS BIGINT), id) AS program_id
    FROM joined
    WHERE id = compile_id OR (starts_with(name, 'XlaCompileBackend:') AND NOT is_autotuning)
    GROUP BY compile_id
)

SELECT * FROM joined INNER JOIN programs USING (compile_id);
