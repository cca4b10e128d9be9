-- summary: How long each step would take after a change, found by replaying the dependency graph.
-- scope: run
-- grain: run, capture, step
-- doubts: _whatif_doubts
-- caveat: Waiting shrinks or moves to the next bottleneck. Delays that nothing explains
--   are the rank's own. Kernels that run side by side are taken not to slow each other.
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: measured_ns BIGINT Its duration in `job_steps`.
-- column: predicted_ns BIGINT Its duration after the change.
-- column: change_frac DOUBLE Predicted over measured, less one.
-- column: is_typical BOOLEAN As in `job_steps`.
-- column: phase VARCHAR As in `job_steps`.
-- check: predicted_ns >= 0
WITH replay AS (FROM _replay)

SELECT
    run, capture, step, measured_ns, predicted_ns,
    predicted_ns / nullif(measured_ns, 0) - 1 AS change_frac,
    is_typical, phase
FROM _replayed_steps('replay')
WHERE _is_asked_phase(phase)
ORDER BY run, capture, step;
