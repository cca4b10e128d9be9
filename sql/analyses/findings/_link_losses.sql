-- summary: The path's time in each transfer over a slow link.
-- scope: run
-- requires: rows of _slow_links
-- grain: run, capture, step, collective_id
-- column: run VARCHAR Run name.
-- column: capture INTEGER Capture.
-- column: step BIGINT The job's step.
-- column: collective_id BIGINT As in `_slow_links`.
-- column: path_ns DOUBLE Its time on the path.
-- column: exposed_ns DOUBLE The part of that which nothing hides.
-- column: lost_ns DOUBLE The part that a sound link would save.
SELECT
    p.run, p.capture, p.step, collective_id, sum(p.duration_ns)::DOUBLE AS path_ns, sum(p.exposed_ns)::DOUBLE AS exposed_ns,
    sum(p.duration_ns * (1 - bus_gb_per_s / possible_gb_per_s)) AS lost_ns
FROM _path_transfers AS p
INNER JOIN (SELECT trace_id, event_id, collective_id FROM _arrivals) USING (trace_id, event_id)
INNER JOIN _slow_links USING (run, collective_id)
GROUP BY ALL;
