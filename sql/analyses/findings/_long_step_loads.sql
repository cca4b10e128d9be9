-- summary: Outliers whose matrix products and convolutions do enough more arithmetic to explain two thirds of their
--   excess. It takes recorded shapes. A server's steps state their tokens instead.
-- scope: run
-- requires: rows of _outlier_claims
-- grain: run, capture, step
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: load_ratio DOUBLE Its arithmetic over that of a usual step, each on its busiest rank.
-- column: call_ratio DOUBLE Likewise the number of those operators.
WITH loads AS (
    SELECT DISTINCT ON (s.run, capture, job_step) s.run, capture, job_step AS step, sum(a.products) AS products, sum(a.calls) AS calls
    FROM _chosen_spans AS s
    INNER JOIN _step_arithmetic AS a USING (trace_id, step)
    GROUP BY s.run, capture, job_step, s.rank
    ORDER BY s.run, capture, job_step, products DESC, calls
)

SELECT
    run, capture, step,
    products / median(products) FILTER (excess_ns IS NULL) OVER alike AS load_ratio,
    calls / median(calls) FILTER (excess_ns IS NULL) OVER alike AS call_ratio
FROM loads
INNER JOIN _job_steps USING (run, capture, step)
LEFT JOIN (SELECT DISTINCT run, capture, step, kind, excess_ns FROM _outlier_claims) USING (run, capture, step)
WHERE phase IS NULL
WINDOW alike AS (PARTITION BY run, coalesce(kind, duty))
QUALIFY 3 * (load_ratio - 1) * (end_ns - start_ns - excess_ns) >= 2 * excess_ns;
