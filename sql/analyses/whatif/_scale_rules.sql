-- summary: Each span or activity that a `--scale` rule reaches: by its own name or an ancestor's.
-- scope: rank
-- stored: yes
-- param: scale_names VARCHAR[] Globs for kernels, operators or annotations; `--scale` sets it.
-- param: scale_factors DOUBLE[] The factor for each glob.
-- param: scale_ranks INTEGER[][] The ranks for each glob; NULL for all.
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: factor DOUBLE The product of its rules' factors.
-- column: rules BIGINT[] The rules that reach it, from 1.
WITH RECURSIVE rules AS (
    SELECT
        generate_subscripts(getvariable('scale_names')::VARCHAR[], 1) AS rule,
        unnest(getvariable('scale_names')::VARCHAR[]) AS pattern,
        (getvariable('scale_factors')::DOUBLE[])[rule] AS factor,
        (getvariable('scale_ranks')::INTEGER[][])[rule] AS ranks
),

-- A module is its calls, and the backward nodes of the operators in it or in its children.
modules AS (
    SELECT run, rank, trace_id, module_id AS event_id, module FROM _module_paths
    UNION ALL
    SELECT
        l.run, l.rank, trace_id, l.backward_id,
        unnest(list_transform(split(module, '/'), lambda _, depth: array_to_string(split(module, '/')[:depth], '/')))
    FROM _autograd_links AS l
    INNER JOIN (SELECT trace_id, event_id AS forward_id, module_id FROM _host_context) USING (trace_id, forward_id)
    INNER JOIN _module_paths USING (trace_id, module_id)
),

named AS (
    SELECT run, rank, trace_id, event_id, rule, factor
    FROM (
        SELECT run, rank, trace_id, event_id, '' AS prefix, name FROM _host_tree
        UNION ALL
        SELECT run, rank, trace_id, event_id, '', name FROM _activities WHERE NOT is_on_host
        UNION ALL
        SELECT run, rank, trace_id, event_id, 'family:', family
        FROM _gpu_families
        WHERE contains(getvariable('scale_names')::VARCHAR, 'family:')
        UNION ALL
        SELECT run, rank, trace_id, event_id, 'module:', module
        FROM modules
        WHERE contains(getvariable('scale_names')::VARCHAR, 'module:')
    )
    INNER JOIN rules
        ON prefix = regexp_extract(pattern, '^(family|module):') AND _is_named_like(prefix || name, pattern)
    WHERE ranks IS NULL OR list_contains(ranks, rank)
),

-- Communication is scaled only by its own name: under an annotation it is mostly waiting.
children AS MATERIALIZED (
    SELECT trace_id, event_id, trace_id AS caller_trace, caller_id FROM _host_context WHERE caller_id IS NOT NULL
    UNION ALL
    SELECT trace_id, event_id, trace_id, launch_id FROM _activities WHERE kind <> 'comm'
    UNION ALL
    SELECT trace_id, event_id, origin_trace, origin_id FROM _traced_work WHERE is_aligned AND kind <> 'comm'
),

reached AS (
    SELECT * FROM named
    UNION
    SELECT r.run, r.rank, c.trace_id, c.event_id, r.rule, r.factor
    FROM reached AS r
    INNER JOIN children AS c ON r.trace_id = c.caller_trace AND r.event_id = c.caller_id
)

SELECT run, rank, trace_id, event_id, product(factor) AS factor, list(rule) AS rules
FROM reached
GROUP BY ALL;
