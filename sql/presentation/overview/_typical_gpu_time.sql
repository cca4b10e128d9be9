-- summary: Each GPU's time while the typical steps ran, for runs whose sums keep to those.
-- scope: run
-- requires: rows of _step_overview WHERE summed_steps IS NOT NULL
-- stored: yes
-- grain: run, trace_id, device
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: device INTEGER GPU index on that rank's host.
-- column: span_ns BIGINT The steps' summed length.
-- column: busy_ns BIGINT As in `temporal_breakdown`.
-- column: compute_ns BIGINT Likewise.
-- column: comm_ns BIGINT Likewise.
-- column: exposed_comm_ns BIGINT Likewise.
WITH typical AS (
    SELECT *, start_ns IS DISTINCT FROM lag(end_ns) OVER (PARTITION BY run, capture ORDER BY step) AS opens
    FROM _chosen_steps
    SEMI JOIN (FROM _step_overview WHERE summed_steps IS NOT NULL) USING (run)
),

stretches AS MATERIALIZED (
    SELECT trace_id, min(s.start_ns) + offset_ns AS from_ns, max(s.end_ns) + offset_ns AS to_ns
    FROM (SELECT *, sum(opens::INTEGER) OVER (PARTITION BY run, capture ORDER BY step) AS stretch FROM typical) AS s
    INNER JOIN _aligned_traces USING (run, capture)
    GROUP BY trace_id, offset_ns, stretch
),

work AS (
    SELECT run, rank, w.trace_id, device, kind, greatest(start_ns, from_ns) AS start_ns, least(end_ns, to_ns) AS end_ns
    FROM _gpu_work AS w
    INNER JOIN stretches AS s ON w.trace_id = s.trace_id AND w.start_ns < to_ns AND w.end_ns > from_ns
),

slices AS (SELECT * FROM _kind_slices('work', (trace_id, device))),

totals AS (
    SELECT trace_id, device, sum(COLUMNS('^(busy|compute|comm|exposed_comm)_ns')) FROM _kind_totals('slices') GROUP BY ALL
)

SELECT
    run, rank, d.trace_id, d.device, span_ns,
    coalesce(COLUMNS('^(busy|compute|comm|exposed_comm)_ns'), 0)::BIGINT
FROM (SELECT DISTINCT run, rank, trace_id, device FROM _gpu_work SEMI JOIN stretches USING (trace_id)) AS d
INNER JOIN (SELECT trace_id, sum(to_ns - from_ns)::BIGINT AS span_ns FROM stretches GROUP BY ALL) USING (trace_id)
LEFT JOIN totals AS t ON d.trace_id = t.trace_id AND d.device IS NOT DISTINCT FROM t.device;
