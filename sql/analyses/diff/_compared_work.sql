-- summary: How much a step of the candidate does beside one of the baseline, in one row: by the calls of
--   operators and kernels, and by the arithmetic of matrix products. Each is NULL unless most names agree.
-- scope: runs
WITH spans AS MATERIALIZED (FROM _compared_spans),

amounts AS (
    SELECT is_candidate, 'calls' AS measure, name, calls / spans AS amount
    FROM _step_measures
    INNER JOIN spans USING (run, rank, capture, step)
    WHERE section IN ('host_operator', 'kernel')
    UNION ALL
    SELECT is_candidate, 'arithmetic', name, products / spans
    FROM _step_arithmetic AS a
    INNER JOIN spans AS s ON a.trace_id = s.trace_id AND a.step = s.own_step
),

-- Each name has one vote, so that one busy operator does not decide.
ratios AS (
    SELECT
        measure,
        sum(amount) FILTER (is_candidate) AS after,
        sum(amount) FILTER (NOT is_candidate) AS before,
        quantile_disc(after / before, 0.5) OVER (PARTITION BY measure) AS ratio
    FROM amounts
    GROUP BY measure, name
),

-- Arithmetic that only went to another operator is as much as before.
agreed AS (
    SELECT measure, ratio
    FROM ratios
    GROUP BY measure, ratio
    HAVING 2 * count(*) FILTER (abs(after / before / ratio - 1) <= 0.1) > count(after / before)
        AND if(measure = 'calls', count(after / before) >= 3, abs(sum(after) / sum(before) / ratio - 1) <= 0.1)
),

found AS (
    SELECT min(ratio) FILTER (measure = 'calls') AS call_ratio, min(ratio) FILTER (measure = 'arithmetic') AS arithmetic_ratio
    FROM agreed
)

SELECT
    call_ratio,
    CASE
        -- Batches that are padded to their longest sample differ by a little.
        WHEN coalesce(arithmetic_ratio, call_ratio) BETWEEN 1 / 1.15 AND 1.15 THEN NULL
        WHEN arithmetic_ratio IS NULL THEN 'most operators run ' || _times_text(call_ratio) || ' as often in a step'
        ELSE 'matrix products do ' || _times_text(arithmetic_ratio) || ' the arithmetic in a step'
    END AS work_difference,
    if(work_difference IS NULL, NULL, arithmetic_ratio) AS work_ratio
FROM found;
