-- summary: Chosen steps that fetch far more batches than most, as an evaluation does. Theirs is probably another loader.
-- scope: run
-- requires: rows of _loading_spans
-- grain: run, trace_id, step
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
SELECT run, trace_id, step
FROM _chosen_spans
LEFT JOIN (SELECT trace_id, step, calls FROM data_loading_v1) USING (trace_id, step)
-- The end of an epoch adds a fetch or two.
QUALIFY calls > 2 * median(coalesce(calls, 0)) OVER (PARTITION BY run, rank) + 2;
