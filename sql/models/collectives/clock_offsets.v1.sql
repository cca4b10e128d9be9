-- summary: How far each rank's clock is ahead, judged by when matched collectives end.
-- scope: run
-- stored: yes
-- grain: run, capture, rank
-- caveat: Offsets average zero within each set of ranks that communication connects. Two sets are
--   not aligned with each other. Drift within a capture is not corrected.
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: rank INTEGER Global rank.
-- column: offset_ns BIGINT Subtract it to align; NULL without evidence.
-- column: uncertainty_ns BIGINT The scatter of the evidence, summed along the chain of ranks.
-- column: first_rank INTEGER The lowest rank of its connected set.
-- check: uncertainty_ns >= 0
SELECT run, capture, rank, offset_ns, uncertainty_ns, first_rank
FROM traces_v1
LEFT JOIN _clock_chains USING (run, capture, rank)
ORDER BY run, capture, rank;
