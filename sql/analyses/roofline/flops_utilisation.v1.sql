-- summary: The arithmetic that each rank does in a typical step of each phase, against its GPU's peak.
-- scope: run
-- requires: rows of _gpu_work
-- grain: run, rank, phase
-- doubts: _peak_doubts
-- param: model_flops DOUBLE The operations that the model needs in one step, divided by the number
--   of GPUs that share it. With it, the result is the model's utilisation (MFU), for one phase.
-- param: peak_tflops DOUBLE The device's peak in TFLOP/s, in place of `device_peaks`.
-- caveat: It counts the operations executed, recomputation and padding included, and only those of
--   the operators in `roofline`. Where `covered_frac` is low, so is the result.
-- caveat: Each operator is held against the peak of its precision; `model_flops` against that of the
--   precision with most operations, or of bf16 where under a tenth of both time and operations is covered.
-- empty: No operator with shapes launched GPU work in a typical step. Profile with
--   `record_shapes=True`, or give `model_flops`.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: phase VARCHAR As in `job_steps`.
-- column: tflops DOUBLE 10^12 operations a second, over the whole of the job's steps.
-- column: utilisation_frac DOUBLE The share of the peak of the rank's GPUs; NULL if that is unknown.
-- column: covered_frac DOUBLE The share of compute time whose operations are known.
-- column: step_flops DOUBLE Operations in a mean step.
-- column: basis VARCHAR `executed`, or `model` when `model_flops` is given.
-- check: tflops >= 0 AND covered_frac BETWEEN 0 AND 1
WITH spans AS MATERIALIZED (
    FROM _asked_spans
    WHERE
        (_asked_phase() IS NULL AND getvariable('model_flops') IS NULL)
        OR (trace_id, step) IN (SELECT trace_id, step FROM _chosen_spans)
),

work AS (SELECT trace_id, step, sum(duration_ns) AS work_ns FROM _gpu_work WHERE kind = 'compute' GROUP BY ALL),

times AS (
    SELECT run, rank, phase, count(*) AS steps, sum(step_ns) AS all_ns, sum(work_ns) AS work_ns
    FROM spans
    LEFT JOIN work USING (trace_id, step)
    GROUP BY ALL
),

in_use AS (
    SELECT run, rank, trace_id
    FROM _gpu_work
    SEMI JOIN spans USING (trace_id, step)
    WHERE kind = 'compute'
    GROUP BY run, rank, trace_id, device
    QUALIFY _is_gpu_in_use(sum(duration_ns), max(sum(duration_ns)) OVER (PARTITION BY trace_id))
),

gpus AS (SELECT run, rank, count(*) / count(DISTINCT trace_id) AS gpus FROM in_use GROUP BY ALL),

peaks AS (SELECT run, rank, precision, min(peak_tflops) AS peak_tflops FROM _model_peaks GROUP BY ALL),

by_precision AS (
    SELECT c.run, c.rank, phase, precision, sum(part.calls * call_flops) AS flops, sum(part.compute_ns) AS known_ns
    FROM (SELECT *, unnest(parts) AS part FROM _operator_costs WHERE call_flops IS NOT NULL) AS c
    INNER JOIN spans AS s ON part.trace_id = s.trace_id AND part.step = s.step
    GROUP BY ALL
),

executed AS (
    SELECT
        run, rank, phase,
        sum(b.flops) AS flops, sum(b.known_ns) AS known_ns, arg_max(precision, (b.flops, precision)) AS main_precision,
        -- A few operations in a precision without a known peak change little.
        if(
            100 * sum(b.flops) FILTER (peak_tflops IS NOT NULL) >= 99 * sum(b.flops),
            sum(b.flops / peak_tflops) / 1000, NULL
        ) AS ideal_ns
    FROM by_precision AS b
    LEFT JOIN peaks USING (run, rank, precision)
    GROUP BY run, rank, phase
)

SELECT
    t.run, t.rank, t.phase,
    coalesce(getvariable('model_flops')::DOUBLE * steps, flops) / 1000 / nullif(all_ns, 0) AS tflops,
    CASE
        WHEN getvariable('peak_tflops')::DOUBLE < 0 THEN error('peak_tflops cannot be negative.')
        WHEN getvariable('peak_tflops') IS NOT NULL THEN tflops / nullif(getvariable('peak_tflops')::DOUBLE, 0)
        WHEN getvariable('model_flops') IS NOT NULL THEN tflops / peak_tflops
        ELSE ideal_ns / nullif(all_ns, 0)
    END / if(getvariable('model_flops') IS NULL, gpus, 1) AS utilisation_frac,
    least(coalesce(known_ns / nullif(work_ns, 0), 0), 1) AS covered_frac,
    coalesce(getvariable('model_flops')::DOUBLE, flops / steps) AS step_flops,
    if(getvariable('model_flops') IS NULL, 'executed', 'model') AS basis
FROM times AS t
LEFT JOIN gpus AS g ON t.run = g.run AND t.rank = g.rank
LEFT JOIN executed AS e ON t.run = e.run AND t.rank = e.rank AND t.phase IS NOT DISTINCT FROM e.phase
LEFT JOIN peaks AS p ON t.run = p.run AND t.rank = p.rank AND p.precision = if(
    10 * known_ns >= work_ns OR 10 * flops >= getvariable('model_flops')::DOUBLE * steps, main_precision, 'bf16'
)
WHERE step_flops IS NOT NULL AND work_ns > 0
ORDER BY t.run, t.rank, all_ns DESC;
