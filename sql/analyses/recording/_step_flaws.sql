-- summary: What makes a rank's step unlike the job's real ones.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, step
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL outside every step.
-- column: warm_up_ns BIGINT Warm-up in it.
-- column: is_lost BOOLEAN Whether a tenth or more of its launches have no GPU record.
-- column: is_cut_short BOOLEAN Whether the recording stopped before its work was done.
-- column: tail_ns BIGINT The untraced time with which it ends.
-- column: has_odd_tail BOOLEAN Whether it is the last, and the others lack that time.
WITH gpu_ends AS (SELECT trace_id, step, max(end_ns) AS gpu_end_ns, count(*) AS kernels FROM _gpu_work GROUP BY ALL),

step_spans AS (SELECT * FROM _step_spans),

hosts AS MATERIALIZED (SELECT DISTINCT trace_id FROM step_spans ANTI JOIN gpu_ends USING (trace_id)),

operators AS (
    SELECT run, rank, trace_id, start_ns AS step_at_ns FROM _host_tree SEMI JOIN _few('hosts') USING (trace_id) WHERE category = 'cpu_op'
),

tails AS (
    SELECT
        s.run, s.rank, s.trace_id, s.step,
        s.end_ns - s.start_ns AS duration_ns,
        coalesce(kernels, calls, 0) AS items,
        greatest(s.end_ns - greatest(coalesce(slice.start_ns, s.end_ns), gpu_end_ns), 0) AS tail_ns
    FROM _step_spans AS s
    LEFT JOIN _host_slices AS slice USING (trace_id, event_id, end_ns)
    LEFT JOIN gpu_ends USING (trace_id, step)
    LEFT JOIN (SELECT trace_id, step, count(*) AS calls FROM _with_step('operators', 'step_spans') GROUP BY ALL) USING (trace_id, step)
),

warm_ups AS (
    -- A call that waits for the backlog is slow too, but that time is no part of the step.
    SELECT trace_id, step, sum(greatest(w.end_ns - greatest(w.start_ns, b.end_ns), 0))::BIGINT AS warm_up_ns
    FROM _warm_ups AS w
    LEFT JOIN _backlogs AS b USING (trace_id)
    GROUP BY ALL
),

-- The more alike the earlier steps are, the smaller the shortfall that tells; a handful tells nothing.
-- Tuning runs kernels of its own.
shortfalls AS (
    SELECT
        trace_id, step,
        min(items) OVER earlier >= 10 AND (items = 0 OR items < min(usual_items) OVER earlier * CASE
            WHEN count(usual_items) OVER earlier = 1 THEN 0.7
            WHEN max(usual_items) OVER earlier <= 1.1 * min(usual_items) OVER earlier THEN 0.9
            ELSE 0.5
        END) AS is_short
    FROM (
        SELECT *, if(10 * warm_up_ns > duration_ns, NULL, items) AS usual_items
        FROM tails
        LEFT JOIN warm_ups USING (trace_id, step)
        LEFT JOIN (SELECT trace_id, step, phase FROM _step_phases) USING (trace_id, step)
    )
    WINDOW earlier AS (PARTITION BY trace_id, phase ORDER BY step ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)

SELECT
    t.run, t.rank, trace_id, step,
    coalesce(warm_up_ns, 0) AS warm_up_ns,
    coalesce(10 * lost >= launches, false) AS is_lost,
    coalesce(
        (step = max(step) OVER own AND is_short)
        -- A GPU may lag by several steps. Of those, the first has the most.
        OR (is_cut_off AND count(*) OVER others > 0),
        false
    ) AS is_cut_short,
    tail_ns,
    coalesce(
        step = max(step) OVER own
        -- Where the other steps are mostly untraced too, a tail says nothing.
        AND 2 * sum(tail_ns) OVER others < sum(duration_ns) OVER others
        AND (tail_ns = duration_ns OR tail_ns > max(tail_ns) OVER others + avg(duration_ns) OVER others / 10),
        false
    ) AS has_odd_tail
FROM tails AS t
LEFT JOIN warm_ups USING (trace_id, step)
LEFT JOIN shortfalls USING (trace_id, step)
LEFT JOIN _lost_launches USING (trace_id, step)
WINDOW own AS (PARTITION BY trace_id), others AS (own ORDER BY step ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);
