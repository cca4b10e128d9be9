-- summary: Chosen steps that fetch far more batches than most, as an evaluation does. Theirs is probably another loader.
-- scope: run
-- requires: rows of _loading_spans
-- stored: yes
-- grain: run, trace_id, step
-- column: run VARCHAR Run name.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
SELECT run, trace_id, step
FROM _chosen_spans
LEFT JOIN (SELECT trace_id, step, calls FROM data_loading_v1) USING (trace_id, step)
WINDOW own AS (PARTITION BY run, rank)
-- The end of an epoch adds a fetch or two, and one step may fetch the micro-batches of those that follow.
QUALIFY calls > greatest(2 * median(coalesce(calls, 0)) OVER own + 2, 1.5 * count(*) OVER own / count(calls) OVER own);
