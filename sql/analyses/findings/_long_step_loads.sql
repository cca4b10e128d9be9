-- summary: Outliers whose matrix products and convolutions do enough more arithmetic to explain two thirds of their
--   excess, if their calls or their computing grew by as much. It takes recorded shapes. A server's steps state their tokens instead.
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
    products / median(products) FILTER (NOT is_outlier) OVER alike AS load_ratio,
    calls / median(calls) FILTER (NOT is_outlier) OVER alike AS call_ratio
FROM loads
INNER JOIN _judged_steps USING (run, capture, step)
SEMI JOIN (FROM _chosen_steps WHERE phase IS NULL) USING (run, capture, step)
WHERE yardstick = kind
WINDOW alike AS (PARTITION BY run, kind)
QUALIFY is_outlier AND 2 * excess_ns <= 3 * least(
    (load_ratio - 1) * typical_ns,
    greatest((call_ratio - 1) * typical_ns, work_ns - median(work_ns) FILTER (NOT is_outlier) OVER alike)
);
