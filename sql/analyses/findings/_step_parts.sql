-- summary: Each chosen step's time by cause, with how much of it is computing, and how much of that updates the weights.
--   Copies and waits for them are neither, since a checkpoint is made of them. Nor is `_side_work`.
-- scope: run
-- requires: rows of _chosen_steps WHERE steps >= 3
-- grain: run, capture, step, cause
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: cause VARCHAR As in `_step_causes`.
-- column: cause_ns DOUBLE Its time.
-- column: update_ns DOUBLE The part in communication, and in an optimizer without a closure.
-- column: work_ns DOUBLE That, and the part in kernels and operators.
SELECT
    run, capture, step, cause, sum(time_ns) AS cause_ns,
    sum(if(is_update, time_ns, 0)) AS update_ns,
    sum(if(is_update OR (is_computing AND NOT is_beside), time_ns, 0)) AS work_ns
FROM (
    SELECT
        *, side.run IS NOT NULL AS is_beside,
        bound_by = 'communication' OR (_is_optimizer_label(annotation) AND run NOT IN (SELECT run FROM _step_duties WHERE has_closure)) AS is_update,
        bound_by = 'gpu_compute' OR (op_name IS NOT NULL AND cause NOT IN ('pageable_copies', 'exposed_copies', 'blocking_sync', 'input_starvation')) AS is_computing
    FROM _step_causes
    LEFT JOIN _side_work AS side USING (run, annotation)
)
GROUP BY ALL;
