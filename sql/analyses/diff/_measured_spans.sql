-- summary: Each trace's steps as `diff` measures them. Work between two markers, such as a server's sampling,
--   is the later step's, as on the critical path; but not that in a pause which is left out.
-- scope: run
SELECT s.* REPLACE (greatest(s.start_ns, p.end_ns) AS start_ns)
FROM _tiled_spans AS s
LEFT JOIN _left_out_pauses AS p USING (trace_id, start_ns);
