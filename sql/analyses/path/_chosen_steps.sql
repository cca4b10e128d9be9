-- summary: The steps that summaries speak of, which are all of one phase: by default, that with most time.
-- scope: run
-- stored: yes
-- grain: run, capture, step
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT The job's number for the step.
-- column: start_ns BIGINT Start, on the aligned clock.
-- column: end_ns BIGINT End.
-- column: duration_ns BIGINT Length.
-- column: is_first BOOLEAN As in `job_steps`.
-- column: warm_up_ns BIGINT Likewise.
-- column: phase VARCHAR Likewise.
-- column: batch_size BIGINT Likewise.
-- column: tokens BIGINT Likewise.
-- column: steps BIGINT How many are chosen.
-- column: all_ns BIGINT Their summed length.
SELECT
    run, capture, step, start_ns, end_ns, duration_ns, is_first, warm_up_ns, phase, batch_size, tokens,
    count(*) OVER (PARTITION BY run) AS steps, sum(duration_ns) OVER (PARTITION BY run)::BIGINT AS all_ns
FROM (
    FROM _asked_steps
    QUALIFY phase IS NOT DISTINCT FROM coalesce(_asked_phase(), arg_max(phase, (phase_ns, phase)) OVER (PARTITION BY run))
);
