-- summary: GPU time in the forward pass, recomputation, the backward pass and the optimizer.
-- scope: rank
-- grain: run, rank, pass
-- caveat: Passes are inferred from the operators above each launch. A forward operator inside a
--   backward node is recomputation, which a compiled backward graph hides. Where no operator trains, all
--   is forward, and without PyTorch's operators, as in JAX, all is `other`.
-- caveat: Communication belongs to the pass that launched it, and includes waiting.
-- caveat: A trace without GPU work gives its operators' own time on the host.
-- empty: No GPU activity and no operators were recorded.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: pass VARCHAR `forward`, `recompute`, `backward`, `optimizer`, or `other`: transfers, work without a
--   launch, graph replays that neither a capture nor autograd explains, and what lies outside the model.
-- column: total_ns BIGINT Sum of durations.
-- column: total_frac DOUBLE Its share of the rank's.
-- column: calls BIGINT Kernels, copies and memsets, or operators on the host.
-- column: is_on_host BOOLEAN Whether these are operators on the host.
-- check: pass IN ('forward', 'recompute', 'backward', 'optimizer', 'other')
SELECT
    run, rank, pass,
    sum(w.total_ns)::BIGINT AS total_ns,
    sum(w.total_ns) / nullif(sum(sum(w.total_ns)) OVER (PARTITION BY run, rank), 0) AS total_frac,
    sum(w.calls)::BIGINT AS calls,
    bool_and(w.is_on_host) AS is_on_host
FROM _pass_work AS w
WHERE _in_steps(step) AND _in_phase(trace_id, step)
GROUP BY run, rank, pass
ORDER BY run, rank, list_position(['forward', 'recompute', 'backward', 'optimizer'], pass);
