-- summary: Much GPU time in graph replays that no capture explains.
-- scope: run
-- requires: rows of graph_replays_v1
-- grain: run, code, title
SELECT
    run, 'graph_replay' AS code, 'note' AS severity,
    _percent_text(avg(total_frac * (1 - aligned_frac))) || ' of GPU time is in graph replays without operators: '
    || if(
        max(captured_graphs) = 0,
        'add a trace of the graphs'' capture to the run',
        _counted(sum(unaligned_kernels), 'kernel') || ' did not align with a capture'
    ) AS title,
    _sorted_set(list(rank)) AS ranks,
    'Run the profiler, with record_shapes=True and with_stack=True, while each rank captures its graphs at '
    || 'start-up, and ingest those traces into this run.' AS advice,
    _evidence('graph_replays', run, '') AS evidence_sql
FROM graph_replays_v1
ANTI JOIN (FROM sources WHERE NOT _can_record_capture(format)) USING (run)
WHERE total_frac * (1 - aligned_frac) >= 0.1
GROUP BY run;
