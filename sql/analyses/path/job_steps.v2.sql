-- summary: The steps of the whole job, on the aligned clock.
-- scope: run
-- grain: run, capture, step
-- caveat: Steps tile each capture from its earliest step start, or from the end of the GPU's
--   backlog. A step ends when its last host or GPU work ends on any rank, and the next begins there.
--   A pause before a prefill step is taken as an idle server's if no request ran on through it or, where
--   no decode step tells, if it is longer than the step. Beside ranks with markers, one without has no part.
-- empty: No step was found. If `step_annotation` is set, no span is named like it.
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: duration_ns BIGINT End minus start.
-- column: is_first BOOLEAN Whether it opens its capture, and so carries start-up skew.
-- column: is_typical BOOLEAN Whether it counts towards typical step time: the steps that the
--   most ranks recorded, without the capture's first and those with warm-up, lost records or the
--   profiler stopping, if there are others of its phase. Steps that only evaluate are left out too.
--   A first step stays if it is like the shorter of only two others, which differ by a quarter.
-- column: rank_count INTEGER Ranks that recorded it.
-- column: backlog_ns BIGINT Time before its start in which the GPU still ran work from before the
--   recording.
-- column: warm_up_ns BIGINT Time in it that a job spends once, on the rank with the most.
-- column: left_out VARCHAR Why it is not typical: `unmarked`, `evaluation`, `ranks_missing`, `records_lost`,
--   `profiler_stopping`, `warm_up`, `update_skipped`, `first` or `part_of_cycle`.
-- column: phase VARCHAR As in `steps`; `mixed` too where ranks differ.
-- column: batch_size BIGINT Requests, on the rank with the most.
-- column: tokens BIGINT Tokens computed, on the rank with the most.
-- check: is_typical = (left_out IS NULL)
-- check: duration_ns >= 0
SELECT
    run, capture, step, start_ns, end_ns,
    end_ns - start_ns AS duration_ns,
    is_first, is_typical,
    ranks::INTEGER AS rank_count,
    backlog_ns, warm_up_ns, left_out, phase, batch_size, tokens
FROM _job_steps
ORDER BY run, capture, step;
