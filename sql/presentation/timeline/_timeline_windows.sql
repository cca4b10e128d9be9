-- summary: The stretches of each chosen trace that the timeline shows, on the aligned clock.
-- scope: run
-- param: ranks INTEGER[] Only these ranks.
-- param: capture INTEGER Only this capture.
WITH chosen AS (
    SELECT run, rank, trace_id, capture, offset_ns
    FROM _aligned_traces
    WHERE
        coalesce(list_contains(getvariable('ranks')::INTEGER[], rank), true)
        -- Graphs are captured minutes before the job's work.
        AND coalesce(capture = getvariable('capture'), trace_id NOT IN (SELECT trace_id FROM _graph_traces))
)

SELECT *, -(1::BIGINT << 62) AS from_ns, 9223372036854775807 AS to_ns
FROM chosen
WHERE NOT _are_steps_asked()
UNION ALL
-- A host that runs ahead begins its step before the job has ended the one before.
SELECT t.*, least(j.start_ns, own.start_ns - t.offset_ns), j.end_ns
FROM chosen AS t
INNER JOIN _timeline_steps AS j USING (run, capture)
LEFT JOIN _step_spans AS own ON t.trace_id = own.trace_id AND j.step = own.step
WHERE _are_steps_asked();
