-- summary: How much later each node could have come without delaying the end of any step.
-- scope: run
-- solver: slack
-- grain: run, node
-- param: steps BIGINT[] Only work of these steps; `--steps` sets it.
-- column: run VARCHAR Run name.
-- column: node BIGINT The node.
-- column: slack_ns BIGINT Its slack.
WITH chosen AS (
    SELECT run, min(start_ns) AS first_ns, max(end_ns) AS last_ns
    FROM _job_steps
    WHERE _in_steps(step)
    GROUP BY run
)

SELECT from_node, to_node, to_ns - from_ns - weight_ns AS spare_ns, false AS is_finish
FROM _edges
INNER JOIN chosen USING (run)
WHERE getvariable('steps') IS NULL OR (to_ns >= first_ns AND from_ns <= last_ns)
UNION ALL
SELECT from_node, to_node, to_ns - from_ns, true FROM _finish_edges;
