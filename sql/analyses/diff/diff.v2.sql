-- summary: What changed between two runs: the step, then its causes, then the details.
-- scope: runs
-- grain: section, rank, name
-- caveat: Times are for one step: the median over typical steps for `step`, else the mean, and
--   for sections other than `critical_path` the mean over the ranks that both runs have.
-- caveat: On the critical path, a name's time is summed over ranks. A rank is named when it holds
--   over two thirds of that time in the run where it is longer.
-- caveat: A change is noise when it is within 1%, or twice its standard error from step to step,
--   unless it is work that only one run has, of over a tenth of the step.
-- caveat: A query gives one phase of serving runs; the command and `wh.diff` give each in turn. They are
--   compared on as many steps of each batch size and token count if a quarter of the steps can be paired so. Otherwise the step's `detail` says how they differ.
-- empty: It takes two runs with traces, or two with memory snapshots.
-- column: section VARCHAR `step`, `critical_path`, `kind`, `family`, `annotation`,
--   `gpu_operator`, `host_operator` (self time), `kernel`, `collective` (transfer time) or `version`.
--   From snapshots, `memory` for each run's highest peak and `memory_holder` for its call sites.
-- column: position BIGINT Order within the section: the greatest change in the step's direction.
-- column: rank INTEGER For `critical_path`, the rank; otherwise NULL.
-- column: name VARCHAR What is compared.
-- column: baseline_ns DOUBLE Its time in a step of the baseline.
-- column: candidate_ns DOUBLE Likewise for the candidate.
-- column: change_ns DOUBLE Candidate minus baseline.
-- column: change_frac DOUBLE That over the baseline.
-- column: status VARCHAR `added`, `removed`, `changed` or `unchanged`. On the critical path also
--   `hidden` or `exposed`: under half of the change is in the work itself, which left the path or
--   came onto it.
-- column: is_noise BOOLEAN Whether steps vary by as much; NULL with a single step in each run.
-- column: baseline_calls DOUBLE Calls in a step; for `step`, the number of steps.
-- column: candidate_calls DOUBLE Likewise for the candidate.
-- column: baseline_spread_ns DOUBLE Standard deviation from step to step.
-- column: candidate_spread_ns DOUBLE Likewise for the candidate.
-- column: detail VARCHAR For `version`, the two values; for `step`, how the sizes of steps differ.
-- column: work_change_ns DOUBLE For `critical_path`, the change in that work's own time, on the path
--   or off it, on the rank where it changed most. NULL for waiting and communication.
-- column: phase VARCHAR For serving runs, the phase that is compared.
-- column: size_ratio DOUBLE For `step`: the candidate's tokens, or else requests, over the baseline's.
--   The share of a step that attention has gained from longer contexts is added.
-- column: is_like_for_like BOOLEAN For `step`: whether steps of equal size were compared; NULL without sizes.
-- column: mean_change_frac DOUBLE For `step`: the change of the mean, which long steps move too.
-- column: doubt VARCHAR For `step`: what makes the recordings differ, apart from the job.
-- column: is_comparable BOOLEAN For `step`: false if that leaves the change meaningless.
-- column: baseline_bytes BIGINT For the sections on memory, what is held at the baseline's peak.
-- column: candidate_bytes BIGINT Likewise for the candidate.
-- column: change_bytes BIGINT Candidate minus baseline.
-- column: baseline_rank INTEGER For `memory`, the rank of the baseline's peak.
-- column: candidate_rank INTEGER Likewise for the candidate.
-- check: status IN ('added', 'removed', 'changed', 'unchanged', 'hidden', 'exposed')
WITH sides AS MATERIALIZED (FROM _diff_sides),

steps AS MATERIALIZED (FROM _compared_steps),

ranks AS (
    SELECT rank, count(DISTINCT is_candidate) = 2 AS is_common
    FROM traces_v1
    INNER JOIN sides USING (run)
    GROUP BY rank
),

-- Runs with no rank in common are still compared, rank for rank on average.
compared AS (SELECT rank, is_common FROM ranks QUALIFY is_common OR NOT bool_or(is_common) OVER ()),

steps_seen AS (
    SELECT
        is_candidate, capture, step, count(*) AS ranks,
        count(*) OVER (PARTITION BY is_candidate) AS steps
    FROM (SELECT run, rank, capture, job_step AS step FROM _asked_spans)
    INNER JOIN steps USING (run, capture, step)
    SEMI JOIN compared USING (rank)
    GROUP BY is_candidate, capture, step
),

-- The path wanders between equal ranks, so time is compared by name. It is put down to a rank
-- when that rank holds most of it in the run where it is longer.
path_owners AS (
    SELECT DISTINCT ON (name) name, if(share > 2 / 3 AND (SELECT bool_or(is_common) FROM ranks), rank, NULL) AS owner
    FROM (
        SELECT
            name, rank,
            sum(sum(total_ns / steps)) OVER (PARTITION BY is_candidate, name) AS side_ns,
            sum(total_ns / steps) / side_ns AS share
        FROM _step_measures
        INNER JOIN sides USING (run)
        INNER JOIN steps_seen USING (is_candidate, capture, step)
        WHERE section = 'critical_path'
        GROUP BY is_candidate, name, rank
    )
    ORDER BY name, side_ns DESC, share DESC, rank
),

by_step AS (
    SELECT
        is_candidate, section, name, steps,
        if(section = 'critical_path', owner, NULL) AS rank,
        sum(total_ns) / if(section = 'critical_path', 1, ranks) AS step_ns,
        sum(calls) / ranks AS calls
    FROM _step_measures AS m
    INNER JOIN sides USING (run)
    INNER JOIN steps_seen USING (is_candidate, capture, step)
    LEFT JOIN path_owners USING (name)
    WHERE section = 'critical_path' OR (section <> 'work' AND m.rank IN (SELECT rank FROM compared))
    GROUP BY is_candidate, section, name, steps, 5, capture, step, ranks
),

-- A step in which something does not occur counts as zero.
by_side AS (
    SELECT
        is_candidate, section, rank, name,
        sum(step_ns) / steps AS time_ns,
        sum(calls) / steps AS calls,
        sqrt(greatest(sum(step_ns ^ 2) - steps * time_ns ^ 2, 0) / nullif(steps - 1, 0)) AS spread_ns
    FROM by_step
    GROUP BY is_candidate, section, rank, name, steps
    UNION ALL
    SELECT
        is_candidate, 'step', NULL, 'typical step',
        median(duration_ns), count(*), stddev_samp(duration_ns)
    FROM steps
    GROUP BY is_candidate
),

counts AS (
    SELECT max(steps) FILTER (NOT is_candidate) AS before, max(steps) FILTER (is_candidate) AS after
    FROM steps_seen
    HAVING before > 0 AND after > 0
),

changes AS (
    SELECT
        section, rank, name,
        coalesce(max(time_ns) FILTER (NOT is_candidate), 0) AS baseline_ns,
        coalesce(max(time_ns) FILTER (is_candidate), 0) AS candidate_ns,
        candidate_ns - baseline_ns AS change_ns,
        change_ns / nullif(baseline_ns, 0) AS change_frac,
        max(calls) FILTER (NOT is_candidate) AS baseline_calls,
        max(calls) FILTER (is_candidate) AS candidate_calls,
        max(spread_ns) FILTER (NOT is_candidate) AS baseline_spread_ns,
        max(spread_ns) FILTER (is_candidate) AS candidate_spread_ns,
        CASE
            WHEN bool_and(is_candidate) THEN 'added'
            WHEN NOT bool_or(is_candidate) THEN 'removed'
            WHEN change_ns = 0 AND baseline_calls IS NOT DISTINCT FROM candidate_calls THEN 'unchanged'
            ELSE 'changed'
        END AS status,
        CASE
            WHEN before > 1 OR after > 1 THEN abs(change_ns) <= greatest(baseline_ns / 100, 2 * sqrt(
                coalesce(baseline_spread_ns, 0) ^ 2 / before + coalesce(candidate_spread_ns, 0) ^ 2 / after
            ))
        END AS is_noise
    FROM by_side, counts
    GROUP BY section, rank, name, before, after
    UNION ALL BY NAME
    SELECT
        'version' AS section, name, 'changed' AS status,
        max(version) FILTER (NOT is_candidate) || ' -> ' || (max(version) FILTER (is_candidate)) AS detail
    FROM software_versions_v1
    INNER JOIN sides USING (run)
    GROUP BY name
    HAVING min(version) <> max(version)
),

work_changes AS (
    SELECT name, arg_max(rank_ns, (abs(rank_ns), rank_ns)) AS work_change_ns
    FROM (
        SELECT name, sum(if(is_candidate, total_ns, -total_ns) / steps / if(is_common, 1, seen.ranks)) AS rank_ns
        FROM _step_measures
        INNER JOIN sides USING (run)
        INNER JOIN steps_seen AS seen USING (is_candidate, capture, step)
        INNER JOIN compared USING (rank)
        WHERE section = 'work'
        GROUP BY name, if(is_common, rank, NULL)
    )
    GROUP BY name
),

told_apart AS (
    SELECT
        c.* REPLACE (CASE
            WHEN 2 * work_change_ns * sign(change_ns) < abs(change_ns) THEN if(change_ns < 0, 'hidden', 'exposed')
            ELSE status
        END AS status),
        work_change_ns
    FROM changes AS c
    LEFT JOIN work_changes AS w ON c.section = 'critical_path' AND c.name = w.name
),

-- Where the median has hardly moved, what moved the mean comes first.
direction AS (
    SELECT
        if(if(min(is_noise) AND abs(min(mean_change)) > 0.1, min(mean_change), min(change_ns)) < 0, -1, 1) AS sign,
        min(baseline_ns) AS step_ns
    FROM changes, _compared_sizes
    WHERE section = 'step'
),

times AS (
    SELECT
        section,
        row_number() OVER (
            PARTITION BY section
            ORDER BY if(section = 'critical_path', sign * change_ns, abs(change_ns)) DESC, name, rank
        ) AS position,
        rank, name, baseline_ns, candidate_ns, change_ns, change_frac, status,
        -- Work that only some steps have varies much, but a tenfold change in it is no noise.
        if(
            is_noise AND 10 * abs(change_ns) > step_ns
            AND (status IN ('added', 'removed') OR abs(change_ns) >= 9 * least(baseline_ns, candidate_ns)),
            false, is_noise
        ) AS is_noise,
        baseline_calls, candidate_calls, baseline_spread_ns, candidate_spread_ns,
        if(section = 'step', difference, detail) AS detail, work_change_ns, phase,
        if(section = 'step', ratio, NULL) AS size_ratio,
        if(section = 'step', is_alike, NULL) AS is_like_for_like,
        if(section = 'step', mean_change, NULL) AS mean_change_frac,
        if(section = 'step', doubt, NULL) AS doubt,
        if(section = 'step', is_comparable, NULL) AS is_comparable
    FROM told_apart, direction, _compared_sizes, _diff_doubts
    WHERE NOT (has_other_names AND (
        section IN ('family', 'gpu_operator') OR (section = 'critical_path' AND ends_with(name, ' (GPU)'))
    ))
)

SELECT * FROM (FROM times UNION ALL BY NAME FROM _memory_changes)
ORDER BY
    list_position([
        'step', 'critical_path', 'kind', 'family', 'annotation', 'gpu_operator', 'host_operator',
        'kernel', 'collective', 'version', 'memory', 'memory_holder'
    ], section),
    position;
