-- summary: How much later each node could have come without delaying the end of any step.
-- scope: run
-- solver: slack
-- grain: run, node
-- column: run VARCHAR Run name.
-- column: node BIGINT The node.
-- column: slack_ns BIGINT Its slack.
WITH chosen AS (
    SELECT run, min(start_ns) AS first_ns, max(end_ns) AS last_ns
    FROM _job_steps
    WHERE _in_steps(step)
    GROUP BY run
),

edges AS (
    SELECT from_node, to_node, from_ns, to_ns, to_ns - from_ns - weight_ns AS spare_ns, false AS is_finish
    FROM _edges
    INNER JOIN chosen USING (run)
    WHERE NOT _are_steps_asked() OR (to_ns >= first_ns AND from_ns <= last_ns)
    UNION ALL
    SELECT from_node, to_node, from_ns, to_ns, to_ns - from_ns, true FROM _finish_edges
)

SELECT
    from_node, to_node, to_ns, spare_ns, is_finish,
    -- No earlier edge touches a node of this time or later, as one can when clocks are wrong.
    coalesce(max(greatest(from_ns, to_ns)) OVER earlier < to_ns, false) AS is_cut
FROM edges
WINDOW earlier AS (ORDER BY to_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);
