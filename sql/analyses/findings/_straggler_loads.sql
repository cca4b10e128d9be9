-- summary: How much more than their peers stragglers are given to do, each figure on the one that has least.
-- scope: run
-- grain: run, scenario
-- column: run VARCHAR Run name.
-- column: scenario INTEGER As in `_blame`.
-- column: kernel_ratio DOUBLE Their number of kernels over their peers', if the kernels are no longer.
-- column: routed_ratio DOUBLE Likewise what they receive in all-to-alls.
-- column: product_ratio DOUBLE Likewise their arithmetic, if that explains two thirds of their kernels' excess.
WITH counts AS (
    -- The mean is weighted by time, which many tiny kernels do not move.
    SELECT
        run, rank, role, routed_bytes, products, count(*) AS kernels, sum(duration_ns) AS busy_ns,
        weighted_avg(duration_ns, duration_ns) AS length_ns
    FROM (FROM _gpu_work SEMI JOIN _chosen_spans USING (trace_id, step) WHERE kind = 'compute')
    INNER JOIN (SELECT run, rank, role FROM rank_roles_v1) USING (run, rank)
    LEFT JOIN (
        SELECT run, rank, sum(received_bytes) AS routed_bytes
        FROM _comm_events
        SEMI JOIN _chosen_spans USING (trace_id, step)
        WHERE op = 'all_to_all'
        GROUP BY ALL
    ) USING (run, rank)
    LEFT JOIN (
        SELECT run, rank, sum(products) AS products FROM _step_arithmetic SEMI JOIN _chosen_spans USING (trace_id, step) GROUP BY ALL
    ) USING (run, rank)
    GROUP BY ALL
),

named AS (
    FROM (SELECT run, scenario, unnest(ranks) AS rank FROM _blame WHERE code = 'straggler') INNER JOIN counts USING (run, rank)
),

peers AS (
    SELECT
        run, role, median(kernels) AS usual_kernels, median(length_ns) AS usual_length_ns, median(busy_ns) AS usual_busy_ns,
        median(routed_bytes) AS usual_routed_bytes, median(products) AS usual_products
    FROM counts
    ANTI JOIN named USING (run, rank)
    GROUP BY ALL
)

SELECT
    run, scenario, if(max(length_ns / usual_length_ns) < 1.1, min(kernels / usual_kernels), NULL) AS kernel_ratio,
    min(routed_bytes / nullif(usual_routed_bytes, 0)) AS routed_ratio,
    if(
        bool_and(3 * (products / usual_products - 1) >= 2 * (busy_ns / nullif(usual_busy_ns, 0) - 1)), min(products / usual_products), NULL
    ) AS product_ratio
FROM named
INNER JOIN peers USING (run, role)
GROUP BY ALL;
