-- summary: The GPUs of a process that computes on several, in the chosen steps.
-- scope: run
-- requires: rows of _gpu_work WHERE device > 0
-- grain: run, rank, device
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: device INTEGER GPU index on that rank's host.
-- column: kernels DOUBLE Its kernels in a step, of those that another of them runs too.
-- column: kernels_ns DOUBLE Their time.
-- column: compute_ns DOUBLE The time in a step in which it computes.
-- column: any_ns DOUBLE The time in a step in which any of them does.
WITH several AS (
    SELECT trace_id FROM _gpu_work WHERE kind = 'compute' GROUP BY trace_id HAVING min(device) < max(device)
),

work AS MATERIALIZED (
    SELECT
        run, rank, trace_id, step, event_id, device, start_ns, end_ns,
        min(device) OVER alike < max(device) OVER alike AS is_shared
    FROM _gpu_work
    SEMI JOIN several USING (trace_id)
    SEMI JOIN _chosen_spans USING (trace_id, step)
    WHERE kind = 'compute'
    WINDOW alike AS (PARTITION BY trace_id, name)
),

together AS (
    SELECT run, rank, count(DISTINCT (trace_id, step)) AS steps, sum(covered_ns) / steps AS any_ns
    FROM _with_reach('work', trace_id)
    GROUP BY run, rank
),

working AS (
    SELECT
        run, rank, device, count(*) FILTER (is_shared) / steps AS kernels, sum(covered_ns) FILTER (is_shared) / steps AS kernels_ns,
        sum(covered_ns) / steps AS compute_ns, any_ns
    FROM _with_reach('work', (trace_id, device))
    INNER JOIN together USING (run, rank)
    GROUP BY run, rank, device, steps, any_ns
    HAVING _is_gpu_in_use(compute_ns, any_ns)
)

FROM working QUALIFY count(*) OVER (PARTITION BY run, rank) > 1;
