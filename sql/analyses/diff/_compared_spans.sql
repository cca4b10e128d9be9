-- summary: Each rank's part in the compared steps, for the ranks that both runs have. Runs with no rank in
--   common are compared on all of theirs, on average.
-- scope: runs
WITH ranks AS (
    SELECT rank, count(DISTINCT is_candidate) = 2 AS is_common
    FROM traces_v1
    INNER JOIN _diff_sides USING (run)
    GROUP BY rank
    QUALIFY is_common OR NOT bool_or(is_common) OVER ()
)

SELECT
    run, is_candidate, rank, is_common, trace_id, own_step, capture, step,
    count(*) OVER (PARTITION BY is_candidate) AS spans
FROM (SELECT run, rank, trace_id, step AS own_step, capture, job_step AS step FROM _asked_spans)
INNER JOIN _compared_steps USING (run, capture, step)
INNER JOIN ranks USING (rank);
