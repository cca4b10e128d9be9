-- summary: What changed between two runs: the step, then its causes, then the details.
-- scope: runs
-- grain: section, rank, name
-- caveat: Times are for one step: the median over typical steps for `step`, else the mean, and
--   for sections other than `critical_path` the mean over the ranks that both runs have.
-- caveat: On the critical path, a name's time is summed over ranks. A rank is named when it holds
--   over two thirds of that time in the run where it is longer.
-- caveat: A change is noise when it is within 1%, or twice its standard error from step to step.
-- empty: It takes two runs with traces.
-- column: section VARCHAR `step`, `critical_path`, `kind`, `annotation`, `gpu_operator`,
--   `host_operator` (self time), `kernel`, `collective` (transfer time) or `version`.
-- column: position BIGINT Order within the section: the greatest change in the step's direction.
-- column: rank INTEGER For `critical_path`, the rank; otherwise NULL.
-- column: name VARCHAR What is compared.
-- column: baseline_ns DOUBLE Its time in a step of the baseline.
-- column: candidate_ns DOUBLE Likewise for the candidate.
-- column: change_ns DOUBLE Candidate minus baseline.
-- column: change_frac DOUBLE That over the baseline.
-- column: status VARCHAR `added`, `removed`, `changed` or `unchanged`.
-- column: is_noise BOOLEAN Whether steps vary by as much; NULL with a single step in each run.
-- column: baseline_calls DOUBLE Calls in a step; for `step`, the number of steps.
-- column: candidate_calls DOUBLE Likewise for the candidate.
-- column: baseline_spread_ns DOUBLE Standard deviation from step to step.
-- column: candidate_spread_ns DOUBLE Likewise for the candidate.
-- column: detail VARCHAR For `version`, the two values.
-- check: status IN ('added', 'removed', 'changed', 'unchanged')
SELECT
    * EXCLUDE (
        work_change_ns, phase, size_ratio, is_like_for_like, baseline_bytes, candidate_bytes, change_bytes,
        baseline_rank, candidate_rank, mean_change_frac, work_ratio, doubt, is_comparable
    )
    REPLACE (if(status IN ('hidden', 'exposed'), 'changed', status) AS status)
FROM diff_v2
WHERE section NOT IN ('family', 'memory', 'memory_holder');
