-- summary: What changed between two runs: the step, then its causes, then the details.
-- scope: runs
-- grain: section, rank, name
-- caveat: Times are for one step: the median over typical steps for `step`, else the mean, and
--   for sections other than `critical_path` the mean over the ranks that both runs have.
-- caveat: Where both runs have several whole cycles of three or more steps, as when gradients accumulate, `step` is
--   the mean of a cycle in which each kind of step takes its median.
-- caveat: On the critical path, a name's time is summed over ranks. A rank is named when it holds
--   over two thirds of that time in the run where it is longer.
-- caveat: A change is noise when it is within 1%, or twice its standard error from step to step,
--   unless it is over a tenth of the step, and both its mean and its longest step differ twofold.
-- caveat: On the critical path, a label or frame that only one run has gives way to a name that both
--   have, if other names lost nearly all its operator calls. That is inferred, and `doubt` says so.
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
-- column: detail VARCHAR For `version`, the two values; for `step`, how the sizes of steps differ; for
--   `critical_path`, the rank that was slow in this work before another was.
-- column: work_change_ns DOUBLE For `critical_path`, the change in that work's own time, on the path
--   or off it, on the rank where it changed most. NULL for waiting and communication.
-- column: phase VARCHAR For serving runs, the phase that is compared.
-- column: size_ratio DOUBLE For `step`: the candidate's tokens, or else requests, over the baseline's.
--   The share of a step that attention has gained from longer contexts is added.
-- column: is_like_for_like BOOLEAN For `step`: whether steps of equal size were compared; NULL without sizes.
-- column: mean_change_frac DOUBLE For `step`: the change of the mean, which long steps move too.
-- column: work_ratio DOUBLE For `step`, where steps state no size and differ by over 15%: the arithmetic of the
--   candidate's matrix products over the baseline's. It takes recorded shapes.
-- column: doubt VARCHAR For `step` and `memory`: what makes the recordings differ, apart from the job.
-- column: is_comparable BOOLEAN For those two: false if that leaves the change meaningless.
-- column: baseline_bytes BIGINT For the sections on memory, what is held at the baseline's peak.
-- column: candidate_bytes BIGINT Likewise for the candidate.
-- column: change_bytes BIGINT Candidate minus baseline.
-- column: baseline_rank INTEGER For `memory`, the rank of the baseline's peak.
-- column: candidate_rank INTEGER Likewise for the candidate.
-- check: status IN ('added', 'removed', 'changed', 'unchanged', 'hidden', 'exposed')
WITH sides AS MATERIALIZED (FROM _diff_sides),

steps AS MATERIALIZED (FROM _compared_steps),

spans AS MATERIALIZED (FROM _compared_spans),

compared AS (SELECT DISTINCT rank, is_common FROM spans),

steps_seen AS (
    SELECT run, is_candidate, capture, step, count(*) AS ranks, count(*) OVER (PARTITION BY is_candidate) AS steps
    FROM spans
    GROUP BY run, is_candidate, capture, step
),

relabelled AS MATERIALIZED (FROM _relabelled_work),

measures AS MATERIALIZED (
    SELECT is_candidate, section, rank, coalesce(common_name, name) AS name, capture, step, calls, total_ns, ranks, steps
    FROM _step_measures
    INNER JOIN steps_seen USING (run, capture, step)
    LEFT JOIN relabelled USING (name, plain_name)
),

work_by_rank AS MATERIALIZED (
    SELECT
        name, if(is_common, rank, NULL) AS owner,
        sum(if(is_candidate, total_ns, -total_ns) / steps / if(is_common, 1, ranks)) AS rank_ns
    FROM measures
    INNER JOIN compared USING (rank)
    WHERE section = 'work'
    GROUP BY ALL
),

path_owners AS MATERIALIZED (FROM _path_owners('measures', 'work_by_rank', 'steps')),

by_step AS (
    SELECT
        is_candidate, section, name, steps,
        if(section = 'critical_path' AND (SELECT bool_or(is_common) FROM compared), owner, NULL) AS rank,
        sum(total_ns) / if(section = 'critical_path', 1, ranks) AS step_ns,
        sum(calls) / ranks AS calls
    FROM measures AS m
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
        sqrt(greatest(sum(step_ns ^ 2) - steps * time_ns ^ 2, 0) / nullif(steps - 1, 0)) AS spread_ns,
        max(step_ns) AS longest_ns
    FROM by_step
    GROUP BY is_candidate, section, rank, name, steps
    UNION ALL
    SELECT is_candidate, 'step', NULL, 'typical step', typical_ns, steps, spread_ns, longest_ns FROM _typical_times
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
        END AS is_noise,
        count(*) = 1 OR (max(time_ns) >= 2 * min(time_ns) AND arg_max(longest_ns, time_ns) >= 2 * arg_min(longest_ns, time_ns))
            AS has_doubled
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

work_changes AS (SELECT name, arg_max(rank_ns, (abs(rank_ns), rank_ns)) AS work_change_ns FROM work_by_rank GROUP BY name),

told_apart AS (
    SELECT
        c.* REPLACE (
            CASE
                WHEN from_rank IS NULL AND 2 * work_change_ns * sign(change_ns) < abs(change_ns)
                    THEN if(change_ns < 0, 'hidden', 'exposed')
                ELSE status
            END AS status,
            coalesce('was on rank ' || from_rank, detail) AS detail
        ),
        work_change_ns
    FROM changes AS c
    LEFT JOIN work_changes AS w ON c.section = 'critical_path' AND c.name = w.name
    LEFT JOIN path_owners AS h ON c.section = 'critical_path' AND c.name = h.name
),

-- Where the median has hardly moved, what moved the mean comes first.
direction AS (
    SELECT
        if(if(min(is_noise) AND abs(min(mean_change)) > 0.1, min(mean_change), min(change_ns)) < 0, -1, 1) AS sign,
        min(baseline_ns) AS step_ns
    FROM changes, _compared_sizes
    WHERE section = 'step'
),

relabellings AS (
    SELECT
        'The critical path ignores names that only one run has, for work that both seem to do: '
        || array_to_string(list(name ORDER BY name_ns DESC, name)[:3], ', ')
        || if(count(*) > 3, ' and ' || (count(*) - 3) || ' more.', '.') AS relabelling
    FROM (SELECT name, sum(time_ns) AS name_ns FROM relabelled GROUP BY name), direction
    WHERE 50 * name_ns >= step_ns
),

waitings AS (
    SELECT any_value('Much of the change is in unmatched communication, which may be waiting for a slower rank. `analyze` looks for one.') AS waiting
    FROM changes, direction
    WHERE
        section = 'critical_path' AND name = '(communication)' AND 10 * abs(change_ns) >= step_ns
        AND EXISTS (FROM collective_coverage_v1 SEMI JOIN sides USING (run) WHERE _is_partly_seen(matched_frac))
),

-- They leave the GPU idle, so they are no explanation where it is busier, or where work or transfers have changed.
blockings AS (
    SELECT any_value(blocking) AS blocking
    FROM (
        SELECT blocking
        FROM _blocking_changes AS b
        INNER JOIN (FROM changes WHERE section = 'step' AND is_noise IS NOT true) AS s ON sign(s.change_ns) = b.sign
        INNER JOIN (FROM told_apart WHERE section = 'critical_path') AS p ON sign(p.change_ns) = b.sign
        GROUP BY blocking, busy_change_ns, s.change_ns
        HAVING bool_or(p.status IN ('hidden', 'exposed')) AND abs(s.change_ns) > 2 * greatest(
            abs(busy_change_ns),
            sum(abs(if(p.name = '(communication)', p.change_ns, work_change_ns))) FILTER (p.status NOT IN ('hidden', 'exposed'))
        )
    )
),

times AS (
    SELECT
        section,
        row_number() OVER (
            PARTITION BY section
            ORDER BY if(section = 'critical_path', sign * change_ns, abs(change_ns)) DESC, name, rank
        ) AS position,
        rank, name, baseline_ns, candidate_ns, change_ns, change_frac, status,
        -- Work that only some steps have varies much, but its doubling is no noise.
        if(is_noise AND has_doubled AND 10 * abs(change_ns) > step_ns, false, is_noise) AS is_noise,
        baseline_calls, candidate_calls, baseline_spread_ns, candidate_spread_ns,
        if(section = 'step', difference, detail) AS detail, work_change_ns, phase,
        if(section = 'step', ratio, NULL) AS size_ratio,
        if(section = 'step', is_alike, NULL) AS is_like_for_like,
        if(section = 'step', mean_change, NULL) AS mean_change_frac,
        if(section = 'step', work_ratio, NULL) AS work_ratio,
        if(section = 'step', nullif(concat_ws(' ', doubt, if(is_comparable, nullif(concat_ws(' ', relabelling, waiting, blocking), ''), NULL)), ''), NULL) AS doubt,
        if(section = 'step', is_comparable, NULL) AS is_comparable
    FROM told_apart, direction, relabellings, waitings, blockings, _compared_sizes, _diff_doubts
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
