-- summary: `job_steps`, each with the node at which it ends.
-- scope: run
-- stored: yes
-- grain: run, capture, step
-- param: step_annotation VARCHAR For this query only, the spans named like this glob are the steps.
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: is_first BOOLEAN As in `job_steps`.
-- column: is_typical BOOLEAN As in `job_steps`.
-- column: ranks BIGINT How many ranks recorded it.
-- column: last_node BIGINT The node that ends the step.
-- column: node BIGINT The step's own end.
WITH starts AS (
    SELECT t.run, capture, step, min(start_ns - offset_ns) AS first_ns, count(*) AS ranks
    FROM _step_spans
    INNER JOIN _aligned_traces AS t USING (trace_id)
    GROUP BY ALL
),

ends AS (
    SELECT
        t.run, capture, step,
        max(at_ns - offset_ns) AS last_ns,
        arg_max(node_base + node, (at_ns - offset_ns, -t.rank, node)) AS last_node
    FROM _step_ends
    INNER JOIN _aligned_traces AS t USING (trace_id)
    GROUP BY ALL
),

tiled AS (
    SELECT
        *,
        row_number() OVER in_order = 1 AS is_first,
        -- The best of a capture's steps: those that most ranks recorded, and then not the first.
        2 * ranks + (step > min(step) OVER (PARTITION BY run, capture))::INTEGER AS merit,
        max(last_ns) OVER (in_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS previous_ns,
        -- The spans of a chosen annotation need not follow one another.
        if(
            getvariable('step_annotation') IS NULL,
            coalesce(previous_ns, first_ns),
            greatest(previous_ns, first_ns)
        ) AS start_ns
    FROM starts
    INNER JOIN ends USING (run, capture, step)
    WINDOW in_order AS (PARTITION BY run, capture ORDER BY step)
)

SELECT
    run, capture, step, start_ns,
    greatest(last_ns, start_ns) AS end_ns,
    is_first,
    merit = max(merit) OVER (PARTITION BY run, capture) AS is_typical,
    ranks, last_node,
    -- An id for the end of the step, apart from those of events and collectives.
    row_number() OVER (PARTITION BY run ORDER BY capture, step) AS node
FROM tiled;
