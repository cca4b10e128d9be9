-- summary: The one snapshot and device to show of a run: where it first ran out of memory, else the fullest.
-- scope: run
-- requires: snapshot
-- grain: run
SELECT DISTINCT ON (run) p.*, o.event_id AS failure_id
FROM memory_peaks_v1 AS p
INNER JOIN _snapshot_order USING (run, rank, trace_id)
LEFT JOIN (SELECT trace_id, device, event_id, at_ns AS failed_ns, was_outlived FROM _last_failures) AS o USING (trace_id, device)
ORDER BY run, was_outlived, failed_ns, peak_allocated_bytes DESC, snapshot DESC, rank, device;
