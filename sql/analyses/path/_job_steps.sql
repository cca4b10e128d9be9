-- summary: `job_steps`, each with the node at which it ends.
-- scope: run
-- requires: trace
-- stored: yes
-- grain: run, capture, step
-- param: step_annotation VARCHAR For this query only, the spans named like this glob are the steps.
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: pause_ns BIGINT The time since the step before, which neither holds; NULL for a capture's first.
-- column: is_first BOOLEAN As in `job_steps`.
-- column: is_typical BOOLEAN As in `job_steps`.
-- column: ranks BIGINT How many ranks recorded it.
-- column: last_node BIGINT The node that ends the step.
-- column: node BIGINT The step's own end.
-- column: backlog_ns BIGINT Time before its start in which the GPU still ran work from before the
--   recording.
-- column: warm_up_ns BIGINT Time in it that a job spends once, on the rank with the most.
-- column: is_lost BOOLEAN Whether GPU records of it are lost.
-- column: left_out VARCHAR Why it is not typical: `unmarked`, `evaluation`, `ranks_missing`, `records_lost`,
--   `profiler_stopping`, `warm_up`, `update_skipped`, `first` or `part_of_cycle`.
-- column: phase VARCHAR As in `job_steps`.
-- column: batch_size BIGINT As in `job_steps`.
-- column: tokens BIGINT As in `job_steps`.
-- column: duty VARCHAR In a job that records its optimizer: `update` with a step of it, made or skipped, `accumulate` with only
--   a backward pass, else `forward`. Where all that train have one, as in a GAN, those with the fewest are `routine` if others have more.
-- column: cycle BIGINT The steps from one update to the next, if they come regularly.
-- column: skips_update BOOLEAN Whether a loss scaler checks the gradients, and an optimizer that the run records does not step.
-- A rank without markers would stretch its peers' first step over the whole recording.
WITH beside_marked AS (
    SELECT trace_id
    FROM (SELECT trace_id, count(*) AS steps, bool_and(source = 'whole_trace') AS is_whole FROM _step_spans GROUP BY ALL)
    INNER JOIN _aligned_traces USING (trace_id)
    QUALIFY is_whole AND max(steps) OVER (PARTITION BY run, capture) > 1
),

starts AS (
    SELECT
        t.run, capture, step + step_offset AS step,
        min(s.start_ns - offset_ns) AS marked_ns,
        min(greatest(s.start_ns, b.end_ns) - offset_ns) AS first_ns,
        count(*) AS ranks,
        max(warm_up_ns) AS warm_up_ns,
        bool_or(is_lost) AS is_lost,
        -- The profiler stops on every rank. A pause on only some, such as a checkpoint, is the job's own,
        -- but two steps cannot show which is typical.
        bool_or(is_cut_short OR (has_odd_tail AND tail_ns = s.end_ns - s.start_ns))
        OR (bool_or(has_odd_tail) AND (4 * min(tail_ns) >= max(tail_ns) OR max(recorded_steps) < 3)) AS is_stopping,
        count(e.run) = count(*) AS is_evaluation,
        coalesce(max(d.updates), 0) AS updates,
        bool_or(has_backward) AS trains,
        coalesce(bool_or(checks_gradients), false) AND coalesce(max(d.updates), 0) = 0 AS skips_update,
        bool_and(source = 'whole_trace') AS is_whole,
        bool_or(trace_id IN (SELECT trace_id FROM _span_names WHERE _is_gpu_work(category))) AS has_gpu,
        if(min(p.phase) <> max(p.phase), 'mixed', min(p.phase)) AS phase,
        max(batch_size) AS batch_size,
        max(tokens) AS tokens
    FROM (SELECT *, count(*) OVER (PARTITION BY trace_id) AS recorded_steps FROM _step_spans) AS s
    INNER JOIN _aligned_traces AS t USING (trace_id)
    INNER JOIN _step_flaws USING (trace_id, step)
    LEFT JOIN _step_phases AS p USING (trace_id, step)
    LEFT JOIN _evaluation_steps AS e USING (trace_id, step)
    LEFT JOIN _step_duties AS d USING (trace_id, step)
    LEFT JOIN _backlogs AS b USING (trace_id)
    ANTI JOIN beside_marked USING (trace_id)
    GROUP BY ALL
),

ends AS (
    SELECT
        t.run, capture, step + step_offset AS step,
        max(at_ns - offset_ns) AS last_ns,
        arg_max(node_base + node, (at_ns - offset_ns, -t.rank, node)) AS last_node
    FROM _step_ends
    INNER JOIN _aligned_traces AS t USING (trace_id)
    ANTI JOIN beside_marked USING (trace_id)
    GROUP BY ALL
),

tiled AS (
    SELECT
        *,
        row_number() OVER in_order = 1 AS is_first,
        max(last_ns) OVER (in_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS previous_ns,
        -- A server that has nothing to do waits, and then begins with a prompt.
        coalesce(NOT had_requests, phase = 'prefill' AND first_ns - previous_ns > last_ns - first_ns, false)
            AS follows_idling,
        -- The spans of a chosen annotation need not follow one another.
        if(
            getvariable('step_annotation') IS NULL AND NOT follows_idling,
            coalesce(previous_ns, first_ns),
            greatest(previous_ns, first_ns)
        ) AS start_ns
    FROM starts
    INNER JOIN ends USING (run, capture, step)
    LEFT JOIN _admissions('starts') USING (run, capture, step)
    WINDOW in_order AS (PARTITION BY run, capture ORDER BY step)
),

judged AS (
    SELECT
        *,
        greatest(last_ns, start_ns) AS end_ns,
        10 * warm_up_ns > end_ns - start_ns AS is_warming,
        NOT (is_whole OR is_evaluation) AS is_marked,
        -- A capture may hold nothing else, so these are judged over the whole run. A stub step would halve a median.
        is_whole AND coalesce(
            end_ns - start_ns > 2 * quantile_disc(end_ns - start_ns, 0.75) FILTER (is_marked) OVER (PARTITION BY run)
            AND ranks <= max(ranks) FILTER (is_marked) OVER (PARTITION BY run)
            AND has_gpu <= max(has_gpu) FILTER (is_marked) OVER (PARTITION BY run),
            false
        ) AS is_stray_whole,
        is_stray_whole OR is_evaluation AND NOT bool_and(is_evaluation) OVER (PARTITION BY run) AS is_apart,
        -- A skip only shortens a step. Where gradients accumulate, it is no more than another step of the cycle.
        coalesce(
            skips_update AND count(*) FILTER (updates > 0 AND NOT is_first) OVER own >= 2
            AND end_ns - start_ns <= median(end_ns - start_ns) FILTER (updates > 0 AND NOT is_first) OVER own
            AND bool_and(updates > 0 OR skips_update OR trains IS NOT true) OVER own,
            false
        ) AS is_skipped,
        -- The best of a capture's steps of a phase are typical. Each of these outweighs the next.
        if(is_apart, NULL, [
            ranks, (NOT is_lost)::INTEGER, (NOT is_stopping)::INTEGER, (NOT is_warming)::INTEGER,
            (NOT is_skipped)::INTEGER, (NOT is_first)::INTEGER
        ]) AS merit
    FROM tiled
    WINDOW own AS (PARTITION BY run, capture)
),

best AS (
    SELECT
        *,
        merit = max(merit) OVER own AS is_best,
        merit[:-2] = max(merit[:-2]) OVER own AS is_flawless
    FROM judged
    WINDOW own AS (PARTITION BY run, capture, phase)
),

-- Of two unlike steps either may be the odd one. A first step as quick as the shorter settles it.
settled AS (
    SELECT
        *,
        min(end_ns - start_ns) FILTER (is_best) OVER own AS shorter_ns,
        coalesce(is_best OR (
            is_flawless AND phase IS NULL AND count(*) FILTER (is_best) OVER own = 2
            AND max(end_ns - start_ns) FILTER (is_best) OVER own > 1.25 * greatest(shorter_ns, end_ns - start_ns)
            AND 10 * abs(end_ns - start_ns - shorter_ns) <= shorter_ns
        ), false) AS is_sound,
        CASE
            WHEN max(updates) OVER whole = 0 THEN NULL
            WHEN skips_update THEN 'update'
            WHEN updates = 0 THEN if(trains, 'accumulate', 'forward')
            WHEN updates <= min(updates) FILTER (is_best AND trains) OVER whole AND updates < max(updates) FILTER (is_best) OVER whole
                THEN 'routine'
            ELSE 'update'
        END AS duty
    FROM best
    WINDOW own AS (PARTITION BY run, capture, phase), whole AS (PARTITION BY run)
),

cycled AS (FROM _in_whole_cycles('settled'))

SELECT
    run, capture, step, start_ns, end_ns,
    start_ns - lag(end_ns) OVER (PARTITION BY run, capture ORDER BY step) AS pause_ns,
    is_first, is_typical, ranks, last_node,
    -- An id for the end of the step, apart from those of events and collectives.
    row_number() OVER (PARTITION BY run ORDER BY capture, step) AS node,
    if(is_first, first_ns - marked_ns, 0) AS backlog_ns,
    warm_up_ns, is_lost,
    CASE
        WHEN is_typical THEN NULL
        WHEN is_sound THEN 'part_of_cycle'
        WHEN is_stray_whole THEN 'unmarked'
        WHEN is_apart THEN 'evaluation'
        WHEN ranks < max(ranks) OVER own THEN 'ranks_missing'
        WHEN is_lost THEN 'records_lost'
        WHEN is_stopping THEN 'profiler_stopping'
        WHEN is_warming THEN 'warm_up'
        WHEN is_skipped THEN 'update_skipped'
        ELSE 'first'
    END AS left_out,
    phase, batch_size, tokens, duty, cycle, skips_update AND duty IS NOT NULL AS skips_update
FROM cycled
WINDOW own AS (PARTITION BY run, capture, phase);
