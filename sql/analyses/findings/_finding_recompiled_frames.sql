-- summary: torch.compile at work, or graphs being captured, in step after step, which is no warm-up.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'recompilation'
-- grain: run, code, title
SELECT
    run,
    'recompilation' AS code,
    if(is_capture, 'Graphs are captured', 'torch.compile compiles') || ' again and again' AS title,
    sum(p.cost_ns) AS cost_ns,
    _sorted_set(list(rank)) AS ranks,
    if(
        is_capture,
        'Each new shape, or address of a static input, needs another graph. Pad inputs to a few sizes, and capture those '
        || 'at start-up. With torch.compile, TORCH_LOGS=cudagraphs says why.',
        _recompiling_advice()
    ) AS advice,
    if(is_capture, _evidence('job_steps', run, ''), _evidence('operator_stats', run, 'AND name ILIKE ''%compile%''')) AS evidence_sql
FROM (SELECT *, _is_graph_recording(source) AS is_capture FROM _path_costs) AS p
WHERE cause = 'recompilation' AND (_is_frame_compilation(source) OR is_capture)
GROUP BY run, is_capture;
