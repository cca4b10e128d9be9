-- summary: The steps of the whole job, on the aligned clock.
-- scope: run
-- grain: run, capture, step
-- caveat: Steps tile each capture from its earliest step start. A step ends when its last host or
--   GPU work ends on any rank, and the next begins there.
-- empty: No step was found. If `step_annotation` is set, no span is named like it.
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: duration_ns BIGINT End minus start.
-- column: is_first BOOLEAN Whether it opens its capture, and so carries start-up skew.
-- column: is_typical BOOLEAN Whether it counts towards typical step time: the steps that the
--   most ranks recorded, without the capture's first if there are others.
-- column: rank_count INTEGER Ranks that recorded it.
-- check: duration_ns >= 0
SELECT
    run, capture, step, start_ns, end_ns,
    end_ns - start_ns AS duration_ns,
    is_first, is_typical,
    ranks::INTEGER AS rank_count
FROM _job_steps
ORDER BY run, capture, step;
