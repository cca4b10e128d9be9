-- summary: How much a step of the candidate does beside one of the baseline, in one row: by the calls of
--   operators and kernels, and by the inputs of matrix products. Each is NULL unless most names agree.
-- scope: runs
WITH spans AS MATERIALIZED (FROM _compared_spans),

amounts AS (
    SELECT is_candidate, 'calls' AS measure, name, calls / spans AS amount
    FROM _step_measures
    INNER JOIN spans USING (run, rank, capture, step)
    WHERE section IN ('host_operator', 'kernel')
    UNION ALL
    SELECT is_candidate, 'inputs', name, elements / spans
    FROM _step_inputs AS i
    INNER JOIN spans AS s ON i.trace_id = s.trace_id AND i.step = s.own_step
),

-- Each name has one vote, so that neither noise nor one busy operator decides.
ratios AS (
    SELECT
        measure,
        sum(amount) FILTER (is_candidate) / sum(amount) FILTER (NOT is_candidate) AS own,
        quantile_disc(own, 0.5) OVER (PARTITION BY measure) AS ratio
    FROM amounts
    GROUP BY measure, name
    HAVING own > 0
),

agreed AS (
    SELECT measure, ratio
    FROM ratios
    GROUP BY measure, ratio
    HAVING 2 * count(*) FILTER (abs(own / ratio - 1) <= 0.1) > count(*) AND (measure = 'inputs' OR count(*) >= 3)
)

SELECT
    min(ratio) FILTER (measure = 'calls') AS call_ratio,
    min(ratio) FILTER (measure = 'inputs') AS input_ratio,
    coalesce(input_ratio, call_ratio) AS work_ratio,
    CASE
        -- Batches that are padded to their longest sample differ by a little.
        WHEN work_ratio BETWEEN 1 / 1.15 AND 1.15 THEN NULL
        WHEN input_ratio IS NULL THEN 'most operators run ' || _times_text(call_ratio) || ' as often in a step'
        ELSE 'matrix products get ' || _times_text(input_ratio) || ' as much input in a step'
    END AS work_difference
FROM agreed;
