-- summary: Why the two recordings may not be comparable, in one row.
-- scope: runs
WITH judged_steps AS MATERIALIZED (
    SELECT c.*, is_lost, cycle, duty, skips_update FROM _compared_steps AS c INNER JOIN _job_steps USING (run, capture, step)
),

steps AS MATERIALIZED (
    SELECT
        run, is_candidate,
        count(*) AS steps,
        [min(step), max(step)] AS step_range,
        max(duration_ns) AS longest_ns,
        bool_or(is_lost) AS has_lost,
        avg((duty IN ('update', 'routine') AND NOT skips_update)::INTEGER) AS update_frac,
        avg(skips_update::INTEGER) AS skipped_frac,
        count(*) >= 5 AND count(phase) = 0 AND corr(step, duration_ns) >= 0.9
        AND max(duration_ns) > 1.25 * min(duration_ns) AS drifts
    FROM judged_steps
    GROUP BY run, is_candidate
),

left_out AS (
    SELECT
        run,
        bool_or(left_out = 'evaluation') AS evaluates,
        count(*) FILTER (left_out = 'warm_up' AND NOT is_first) AS warming_steps,
        sum(warm_up_ns) FILTER (left_out = 'warm_up' AND NOT is_first) AS warming_ns,
        max(end_ns - start_ns) FILTER (left_out = 'first' AND phase IS NULL) AS first_ns
    FROM _job_steps
    WHERE NOT _are_steps_asked()
    GROUP BY run
),

sides AS MATERIALIZED (
    SELECT
        *,
        run IN (SELECT run FROM problems WHERE code = 'truncated' AND rank IS NOT NULL) AS is_cut,
        run IN (FROM _exhausted_runs) AS has_died,
        run IN (SELECT run FROM _dispatch_only) AS is_dispatch_only,
        run IN (SELECT run FROM _gpu_work) AS has_gpu,
        run IN (SELECT run FROM _span_names WHERE category = 'cpu_op') AS has_operators,
        run NOT IN (SELECT run FROM _step_spans WHERE source <> 'whole_trace') AS lacks_markers,
        run IN (SELECT run FROM graph_replays_v1 WHERE replays > 0) AS has_replays,
        run IN (SELECT run FROM _replayed_work) AS is_aligned
    FROM _diff_sides
    LEFT JOIN steps USING (run, is_candidate)
    LEFT JOIN left_out USING (run)
    LEFT JOIN _long_lasts USING (run)
),

options AS (
    SELECT DISTINCT run, 'stacks' AS option FROM _span_names WHERE category = 'python_function'
    UNION ALL
    -- They are looked for only in matrix products.
    SELECT DISTINCT run, 'shapes'
    FROM _step_arithmetic
    WHERE (SELECT count(*) FROM sides SEMI JOIN (FROM _span_names SEMI JOIN _modelled_operators USING (name)) USING (run)) = 2
    UNION ALL
    SELECT DISTINCT run, 'memory' FROM _allocations
),

own_options AS (
    SELECT 'Only run ' || run || ' recorded ' || string_agg(option, ' and ' ORDER BY option DESC) || ', which slows its host.' AS text
    FROM (FROM options INNER JOIN sides USING (run) QUALIFY count(*) OVER (PARTITION BY option) = 1)
    GROUP BY run
),

judged AS (
    SELECT
        bool_and(has_replays) AND min(is_aligned) <> max(is_aligned) AS has_other_names,
        if(bool_and(lacks_markers), 'Neither run has', 'Run ' || min(run) FILTER (lacks_markers) || ' has no')
        || ' step markers, so a whole recording counts as one step' AS unmarked,
        'GPU records of run ' || min(run) FILTER (has_lost) || ' are lost, so its steps lack work. Record it again.' AS losses,
        'Both runs have long and short steps, and the median is nearer the long ones in run ' || min(longer_run)
        || '. Choose as many of each with --steps.' AS flip,
        CASE
            WHEN bool_or(is_candidate AND has_died)
                THEN 'Run ' || min(run) FILTER (is_candidate) || ' ran out of memory, so its steps are not those of a working job.'
            WHEN bool_or(is_cut)
                THEN 'A trace of run ' || min(run) FILTER (is_cut) || ' is cut short, so its steps may lack work.'
            WHEN bool_or(is_dispatch_only)
                THEN 'The steps of run ' || min(run) FILTER (is_dispatch_only) || ' time only the dispatch, and not XLA''s work.'
            WHEN min(has_gpu) <> max(has_gpu) THEN 'Only run ' || min(run) FILTER (has_gpu) || ' recorded GPU work.'
            -- Between two steps the host's markers still give the time, but the last ends with its GPU work.
            WHEN bool_or(has_lost AND steps < 3) THEN losses
            WHEN max(skipped_frac) >= 0.5 AND min(skipped_frac) <= 0.5 AND min(skipped_frac) < max(skipped_frac)
                THEN 'A loss scaler skips the update in ' || _percent_text(max(skipped_frac)) || ' of the steps of run '
                || arg_max(run, skipped_frac) || ', which shortens them. Record later steps.'
            WHEN NOT bool_or(are_runs_apart) THEN flip
            -- Only equal numbers of calls show that a recording is as many iterations as the other's step.
            WHEN bool_or(lacks_markers) AND coalesce(abs(min(call_ratio) - 1) > 0.02, max(steps) FILTER (NOT lacks_markers) > 1)
                THEN unmarked || ', and may hold another number of iterations. Call profiler.step() after each, with a schedule, '
                || 'or ingest with --step-annotation.'
        END AS obstacle,
        [
            losses,
            flip,
            unmarked || ', with any start-up.',
            min(serving_doubt),
            if(
                has_other_names,
                'Only run ' || min(run) FILTER (is_aligned) || ' has a capture of its graphs, so GPU work is compared by kernel alone.',
                NULL
            ),
            if(
                min(has_operators) <> max(has_operators),
                'Only run ' || min(run) FILTER (has_operators) || ' recorded operators, so the same work has other names in the two.',
                NULL
            ),
            'The compared steps of run ' || (min(run) FILTER (update_frac = 0)) || ' do not run the optimizer. Record more of them.',
            if(
                min(update_frac) > 0 AND max(update_frac) > 1.2 * min(update_frac),
                'The optimizer runs in ' || _percent_text(min(update_frac) FILTER (NOT is_candidate)) || ' of the baseline''s steps and '
                || _percent_text(min(update_frac) FILTER (is_candidate)) || ' of the candidate''s.',
                NULL
            ),
            if(
                max(warming_steps) FILTER (is_candidate) > max(warming_steps) FILTER (NOT is_candidate),
                'Run ' || min(run) FILTER (is_candidate) || ' spends ' || _duration(max(warming_ns) FILTER (is_candidate))
                || ' after its first step on what looks like warm-up. Those steps are left out; --steps can include them.',
                NULL
            ),
            if(bool_or(evaluates), 'Steps that only evaluate are left out, so their time is not compared.', NULL),
            if(
                min(step_range) <> max(step_range),
                'The steps of run ' || min(run) FILTER (drifts) || ' grow steadily longer. Compare the same ones, with --steps.',
                NULL
            ),
            if(
                max(first_ns) FILTER (is_candidate) > 2 * greatest(max(longest_ns), max(first_ns) FILTER (NOT is_candidate)),
                'The first step of run ' || min(run) FILTER (is_candidate) || ' took ' || _duration(max(first_ns))
                || ', and is left out. --steps can include it.',
                NULL
            ),
            if(
                max(last_ns) FILTER (is_candidate) > 2 * greatest(max(longest_ns), max(last_ns) FILTER (NOT is_candidate)),
                'The last step of run ' || min(run) FILTER (is_candidate) || ' took ' || _duration(max(last_ns))
                || ', and is left out. --steps can include it.',
                NULL
            )
        ] AS notes
    FROM sides, _compared_work, _serving_doubts
    LEFT JOIN _median_flips('judged_steps') ON true
)

SELECT
    has_other_names,
    obstacle IS NULL AS is_comparable,
    coalesce(obstacle, nullif(array_to_string(list_concat(notes, (SELECT list(text ORDER BY text) FROM own_options)), ' '), '')) AS doubt
FROM judged;
