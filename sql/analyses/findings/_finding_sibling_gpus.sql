-- summary: Notes on the GPUs of one process: one is slower at the same work, or they take turns. No replay prices that.
-- scope: run
-- requires: rows of _sibling_gpus
-- grain: run, code, title
WITH processes AS (
    SELECT
        run, rank, count(*) AS gpus,
        sum(compute_ns) <= 1.1 * any_value(any_ns) AS take_turns,
        arg_max(device, (compute_ns, -device)) AS busiest,
        max(compute_ns) AS busiest_ns,
        arg_max(device, (kernels_ns, -device)) AS slowest,
        max(kernels_ns) AS most_ns,
        max(kernels_ns, 2)[2] AS next_ns,
        any_value(any_ns) / any_value(step_ns) AS busy_frac,
        max(kernels) <= 1.25 * min(kernels) AS are_alike
    FROM _sibling_gpus
    INNER JOIN (SELECT run, avg(duration_ns) AS step_ns FROM _chosen_steps GROUP BY run) USING (run)
    GROUP BY run, rank
)

SELECT DISTINCT ON (run, code)
    run,
    if(take_turns, 'pipeline_bubbles', 'straggler') AS code,
    'note' AS severity,
    if(
        take_turns,
        'The ' || gpus || ' GPUs of rank ' || rank || ' take turns, and hardly ever compute at once. The busiest, GPU ' || busiest
        || ', computes for ' || _duration(busiest_ns) || ' a step',
        'GPU ' || slowest || ' of rank ' || rank || ' computes ' || _duration(most_ns - next_ns)
        || ' a step longer than any of its others, in the same kernels'
    ) AS title,
    [rank] AS ranks,
    if(
        take_turns,
        'Split the batch into micro-batches, so that one GPU works on the next while another finishes this one.',
        'Check it for throttling and other processes, and whether it gets more of the batch.'
    ) AS advice,
    _evidence('temporal_breakdown', run, '') AS evidence_sql
FROM processes
-- GPUs that mostly wait for their host seldom compute at once either.
WHERE busy_frac >= 0.7 AND (take_turns OR (are_alike AND most_ns >= 1.15 * next_ns))
ORDER BY run, code, most_ns DESC, rank;
