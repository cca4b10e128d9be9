-- summary: Turns scenarios into changes of work. A scenario has a number, the `fix_ranks`, and the
--   switches `even_stages`, `even_batches`, `no_stalls` and `balance`.
CREATE MACRO _evened_work(scenarios) AS TABLE
WITH targets AS MATERIALIZED (
    SELECT
        t.run, s.scenario, t.capture, t.job_step, t.trace_id, t.step, t.label_id, t.work_ns,
        s.balance OR s.even_batches AS is_evened,
        coalesce(list_contains(s.fix_ranks, t.rank), false) AS is_fixed,
        sum(fixed_ns) OVER own / sum(work_ns) OVER own AS fixed_frac,
        CASE
            WHEN part = 'pause' AND (s.no_stalls OR (s.balance AND kind = 'gap'))
                THEN if(is_fixed, least(calm_ns, fixed_ns), calm_ns)
            WHEN s.balance THEN mean_ns
            WHEN s.even_batches AND part IN ('kernels', 'host') THEN even_ns * if(is_fixed, fixed_frac, 1)
            WHEN is_fixed THEN fixed_ns
            WHEN s.even_batches THEN even_ns
            ELSE work_ns
        END / work_ns * if(s.balance OR s.even_stages, coalesce(f.factor, 1), 1) AS factor
    FROM query_table(scenarios) AS s
    INNER JOIN _work_targets AS t USING (run)
    LEFT JOIN (SELECT *, has_stragglers AS balance FROM _stage_factors) AS f
        USING (run, capture, job_step, role, label_id, balance)
    WINDOW own AS (PARTITION BY s.scenario, t.run, t.rank, t.label_id)
),

-- An untraced rank passes on the delays of traced ones. So waiting for it may shrink by as much as
-- any rank's work does, less what this rank gains by itself.
allowances AS (
    SELECT
        scenario, trace_id, step, sum(work_ns * (1 - factor)) AS saved_ns,
        greatest(max(saved_ns) OVER (PARTITION BY run, scenario, capture, job_step), 0) - saved_ns AS allowed_ns
    FROM targets
    GROUP BY run, scenario, capture, job_step, trace_id, step
),

-- A gap on the GPU of such a rank may be the same waiting, at a barrier that nothing recorded.
unseen AS (
    SELECT scenario, trace_id, step, lane, _node(event_id, 'end') AS node, surplus_ns, allowed_ns
    FROM _unseen_calls
    INNER JOIN allowances USING (trace_id, step)
    UNION ALL
    SELECT scenario, trace_id, step, NULL, node, w.work_ns * least(factor, 1), allowed_ns
    FROM (FROM _work SEMI JOIN _unseen_calls USING (trace_id, step) WHERE kind = 'gap') AS w
    INNER JOIN targets USING (trace_id, step, label_id)
    INNER JOIN allowances USING (scenario, trace_id, step)
),

changes AS (
    SELECT
        scenario, trace_id, node, kind = 'gap' AS is_gap,
        w.work_ns * (t.factor * if(is_evened, coalesce(o.factor, 1), 1) - 1) AS change_ns
    FROM _work AS w
    LEFT JOIN _occurrence_factors AS o USING (trace_id, step, label_id, nth)
    INNER JOIN (FROM targets WHERE is_evened OR factor <> 1) AS t USING (trace_id, step, label_id)
    UNION ALL
    SELECT
        scenario, trace_id, node, lane IS NULL,
        -surplus_ns * least(allowed_ns / sum(surplus_ns) OVER (PARTITION BY scenario, trace_id, step, lane), 1)
    FROM unseen
    WHERE surplus_ns > 0
)

SELECT run, scenario, node_base + node AS to_node, any_value(is_gap) AS is_gap, sum(change_ns) AS evened_ns
FROM changes
INNER JOIN _aligned_traces USING (trace_id)
GROUP BY ALL;

-- An edge's work after such a change. A gap is no edge's work: it delays every edge into its node.
CREATE MACRO _evened(work_ns, evened_ns, is_gap) AS
    CASE
        WHEN is_gap THEN work_ns + evened_ns
        WHEN work_ns > 0 THEN greatest(work_ns + coalesce(evened_ns, 0), 0)
        ELSE 0
    END;

-- A mean of two often ends in .5, where the last digits of a parallel sum would decide the rounding.
CREATE MACRO _whole_ns(ns) AS round(round(ns::DOUBLE, 3))::BIGINT;
