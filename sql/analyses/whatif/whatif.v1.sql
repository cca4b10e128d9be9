-- summary: How long each step would take after a change, found by replaying the dependency graph.
-- scope: run
-- grain: run, capture, step
-- caveat: Waiting shrinks or moves to the next bottleneck. Delays that nothing explains stay as
--   they were. Kernels that run side by side are taken not to slow each other.
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: measured_ns BIGINT Its duration in `job_steps`.
-- column: predicted_ns BIGINT Its duration after the change.
-- column: change_frac DOUBLE Predicted over measured, less one.
-- column: is_typical BOOLEAN As in `job_steps`.
-- check: predicted_ns >= 0
WITH replayed AS (
    SELECT
        s.*, r.at_ns,
        -- A step starts as long after the end of the last as it did when measured.
        coalesce(
            max(r.at_ns) OVER earlier + s.start_ns - max(s.end_ns) OVER earlier, s.start_ns
        ) AS new_start_ns
    FROM _job_steps AS s
    INNER JOIN _replay AS r USING (run, node)
    WINDOW earlier AS (
        PARTITION BY s.run, s.capture ORDER BY s.step
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
)

SELECT
    run, capture, step,
    end_ns - start_ns AS measured_ns,
    greatest(at_ns - new_start_ns, 0) AS predicted_ns,
    predicted_ns / nullif(measured_ns, 0) - 1 AS change_frac,
    is_typical
FROM replayed
ORDER BY run, capture, step;
