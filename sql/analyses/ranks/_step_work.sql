-- summary: Each rank's work under each label, in the steps that all ranks recorded.
-- scope: run
-- requires: rows of runs WHERE rank_count > 1
-- stored: yes
-- grain: run, trace_id, step, label_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: job_step BIGINT The job's number for the step.
-- column: is_chosen BOOLEAN Whether summaries speak of the step.
-- column: part VARCHAR As in `_work`.
-- column: kind VARCHAR As in `_work`.
-- column: label_id BIGINT As in `_work`.
-- column: label VARCHAR As in `_work`.
-- column: work_ns BIGINT Time that it takes by itself, without waiting.
-- column: nodes BIGINT The points of the graph that it leads to, such as launches.
WITH whole AS (
    SELECT run, capture, step AS job_step, c.step IS NOT NULL AS is_chosen
    FROM _job_steps
    LEFT JOIN _chosen_steps AS c USING (run, capture, step)
    QUALIFY is_chosen OR ranks = max(ranks) OVER (PARTITION BY run, capture)
),

spans AS MATERIALIZED (
    SELECT trace_id, capture, job_step - step_offset AS step, job_step, is_chosen
    FROM whole
    INNER JOIN _aligned_traces USING (run, capture)
)

SELECT
    w.run, w.rank, trace_id, capture, step, job_step, is_chosen, part, kind, label_id,
    arg_max(label, (w.work_ns, label)) AS label,
    sum(w.work_ns)::BIGINT AS work_ns,
    count(DISTINCT node) AS nodes
FROM _work AS w
INNER JOIN spans USING (trace_id, step)
GROUP BY ALL;
