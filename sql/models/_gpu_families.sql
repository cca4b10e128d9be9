-- summary: The family of each GPU event. Names are judged once for each place that launches them.
-- scope: rank
-- requires: rows of _gpu_work
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: family VARCHAR As in `gpu_events`.
-- column: own_family VARCHAR What its name alone says.
WITH work AS NOT MATERIALIZED (
    SELECT
        w.run, w.rank, w.trace_id, w.event_id, w.kind, w.name, coalesce(target, launch.op_name) AS op_name,
        outer_op.name AS outer_name,
        coalesce(_is_optimizer_label(launch.annotation), false) AS is_in_optimizer
    FROM _traced_work AS w
    LEFT JOIN _xla_library_calls USING (trace_id, event_id)
    LEFT JOIN _host_context AS launch
        ON w.origin_trace = launch.trace_id AND w.origin_id = launch.event_id
    LEFT JOIN _host_context AS outer_op
        ON w.origin_trace = outer_op.trace_id AND launch.outer_op_id = outer_op.event_id
),

sites AS MATERIALIZED (SELECT DISTINCT run, kind, name, op_name, outer_name, is_in_optimizer FROM work),

witnesses AS MATERIALIZED (
    SELECT written, _family_of_operator(written) AS family
    FROM (SELECT DISTINCT unnest([op_name, outer_name]) AS written FROM sites)
),

rules AS (
    SELECT
        run, generate_subscripts(kernel_kinds, 1) AS position,
        unnest(kernel_kinds) AS family, unnest(kernel_patterns) AS pattern
    FROM run_settings
),

by_name AS (
    SELECT
        n.run, n.name,
        arg_min(r.family, r.position) AS chosen,
        _family_of_kernel(coalesce(n.name, '')) AS family
    FROM (SELECT DISTINCT run, name FROM sites) AS n
    LEFT JOIN (FROM rules WHERE NOT _is_kind(family)) AS r
        ON n.run = r.run AND regexp_matches(coalesce(n.name, ''), r.pattern)
    GROUP BY n.run, n.name
),

judged AS (
    SELECT
        s.*,
        CASE
            WHEN n.chosen IS NOT NULL THEN n.chosen
            WHEN s.kind = 'comm' THEN 'collective'
            WHEN s.kind = 'memory' THEN 'copy'
            ELSE n.family
        END AS own_family,
        CASE
            WHEN n.chosen IS NOT NULL OR NOT _is_general(own_family) THEN own_family
            WHEN _is_composite(op.family) THEN op.family
            -- Autograd's engine sums a node's gradients with others after it has run.
            WHEN _is_autograd_engine(outer_name) AND op_name IN ('aten::add', 'aten::add_') THEN own_family
            -- A whole attention layer may be one operator, and its projections are plain products.
            WHEN _is_composite(outer_op.family) AND (outer_op.family <> 'attention' OR _is_aten(outer_name))
                THEN outer_op.family
            WHEN s.is_in_optimizer AND own_family <> 'gemm' THEN 'optimizer'
            WHEN own_family = 'other' THEN coalesce(op.family, 'other')
            ELSE own_family
        END AS family
    FROM sites AS s
    INNER JOIN by_name AS n ON s.run = n.run AND s.name IS NOT DISTINCT FROM n.name
    LEFT JOIN witnesses AS op ON s.op_name = op.written
    LEFT JOIN witnesses AS outer_op ON s.outer_name = outer_op.written
)

SELECT w.run, w.rank, w.trace_id, w.event_id, j.family, j.own_family
FROM work AS w
INNER JOIN _few('judged') AS j
    ON w.run = j.run AND w.kind = j.kind AND w.name IS NOT DISTINCT FROM j.name
    AND w.op_name IS NOT DISTINCT FROM j.op_name AND w.outer_name IS NOT DISTINCT FROM j.outer_name
    AND w.is_in_optimizer = j.is_in_optimizer;
