-- summary: What a long step does that the usual ones hardly do: an `_interruption` or a label, or else
--   a span outside all operators, with half its excess.
-- scope: run
-- requires: rows of _long_steps
-- stored: yes
-- grain: run, capture, step
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: errand VARCHAR The label or span.
-- column: is_label BOOLEAN Whether it is one of the first two.
-- column: caller_text VARCHAR As in `_builtin_callers`.
WITH places AS (
    SELECT run, capture, step, bound_by, annotation, op_name, name, sum(duration_ns) AS duration_ns
    FROM _path_segments
    SEMI JOIN _long_steps USING (run)
    GROUP BY ALL
),

parts AS (
    SELECT
        run, capture, step, errand, is_label, sum(duration_ns) AS part_ns,
        sum(if(bound_by = 'communication', 0, duration_ns)) AS own_ns
    FROM (
        SELECT
            *, unnest([true, false]) AS is_label,
            unnest([coalesce(interruption, annotation), if(bound_by = 'host' AND op_name IS NULL, name, NULL)]) AS errand
        FROM (SELECT *, if(bound_by = 'host', _interruption(name, op_name, annotation), NULL) AS interruption FROM places)
    )
    WHERE errand IS NOT NULL AND (is_label OR _is_built_in_frame(errand) OR NOT _is_plumbing_frame(errand))
    GROUP BY ALL
),

usual_steps AS (
    SELECT run, capture, step, count(*) OVER (PARTITION BY run) AS steps
    FROM _chosen_steps
    ANTI JOIN _long_steps USING (run, capture, step)
),

usual AS (
    SELECT run, errand, is_label, sum(part_ns) / any_value(steps) AS usual_ns
    FROM parts
    INNER JOIN usual_steps USING (run, capture, step)
    GROUP BY ALL
)

SELECT DISTINCT ON (run, capture, step) run, capture, step, errand, is_label, caller_text
FROM parts
INNER JOIN _long_steps USING (run, capture, step)
LEFT JOIN usual USING (run, errand, is_label)
LEFT JOIN (
    SELECT run, capture, step, name AS errand, _agreed_text(caller_text) AS caller_text
    FROM _builtin_callers
    GROUP BY run, capture, step, name
) USING (run, capture, step, errand)
-- Another finding has these.
ANTI JOIN (SELECT run, label AS errand FROM _turns SEMI JOIN _blame USING (run, code)) USING (run, errand)
-- Waiting for the network is no work of a label that every step has.
WHERE 2 * coalesce(own_ns - usual_ns, part_ns) >= excess_ns AND part_ns >= 10 * coalesce(usual_ns, 0)
    -- An outlier's cost is without its loading.
    AND (is_left_out OR NOT _is_loading(errand))
ORDER BY run, capture, step, is_label DESC, part_ns DESC, errand;
