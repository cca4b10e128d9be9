-- summary: The outliers, and the first steps of captures that are left out and far longer than any typical one.
-- scope: run
-- grain: run, capture, step
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: excess_ns DOUBLE Its time over the median.
-- column: is_left_out BOOLEAN Whether it is such a first step.
SELECT DISTINCT run, capture, step, excess_ns, false AS is_left_out FROM _outlier_claims
UNION ALL
SELECT run, capture, step, duration_ns - median_ns, true
FROM job_steps_v2
INNER JOIN (
    SELECT run, median(duration_ns) AS median_ns, max(duration_ns) AS max_ns FROM _chosen_steps WHERE phase IS NULL GROUP BY run
) USING (run)
WHERE left_out = 'first' AND _is_long_first(duration_ns, max_ns) AND NOT _are_steps_asked();
