-- summary: GPU time outside the steps of an XLA job that compiles, which distorts a sum over the recording.
-- scope: run
-- requires: nsys_jax or xplane
-- grain: run
-- column: run VARCHAR Run name.
-- column: doubt VARCHAR In words.
WITH shares AS (
    SELECT run, sum(duration_ns) FILTER (step IS NULL) / sum(duration_ns) AS outside_frac, min(step) || '-' || max(step) AS steps
    FROM _gpu_work
    SEMI JOIN (FROM _span_names WHERE category = 'xla_compile' OR _is_xla_compilation(name)) USING (run)
    WHERE NOT _are_steps_asked()
    GROUP BY run
)

SELECT
    run,
    _percent_text(outside_frac) || ' of the GPU time is outside the steps, where XLA also compiles, so it may be autotuning. '
    || 'It is counted here; sums with --steps ' || steps || ' leave it out.' AS doubt
FROM shares
WHERE steps IS NOT NULL AND outside_frac > 0.1;
