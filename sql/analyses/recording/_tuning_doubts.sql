-- summary: GPU time outside the steps of an XLA job that compiles, which distorts a sum over the recording.
-- scope: run
-- requires: nsys_jax or xplane
-- grain: run
-- column: run VARCHAR Run name.
-- column: doubt VARCHAR In words.
SELECT
    run,
    _percent_text(sum(end_ns - start_ns) FILTER (step IS NULL) / sum(end_ns - start_ns))
    || ' of the GPU time is outside the steps, where XLA also compiles, so it may be autotuning. It is counted here; sums with --steps '
    || min(step) || '-' || max(step) || ' leave it out.' AS doubt
FROM _gpu_work
SEMI JOIN (FROM _span_names WHERE category = 'xla_compile' OR _is_xla_compilation(name)) USING (run)
WHERE NOT _are_steps_asked()
GROUP BY run
HAVING count(step) > 0 AND 10 * sum(end_ns - start_ns) FILTER (step IS NULL) > sum(end_ns - start_ns);
