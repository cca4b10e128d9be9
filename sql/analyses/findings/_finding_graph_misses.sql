-- summary: A GPU that waits for the host in decode steps that have no graph.
-- scope: run
-- requires: rows of _path_costs WHERE cause = 'graph_misses'
-- grain: run, code, title
WITH misses AS (
    SELECT
        m.run, count(DISTINCT (capture, job_step)) AS missed, min(batch_size) AS least_size, max(replayed_size) AS replayed_size
    FROM _graph_misses AS m
    INNER JOIN _chosen_spans USING (trace_id, step)
    GROUP BY m.run
)

SELECT
    run,
    'graph_misses' AS code,
    format('{} of {} decode steps run without a CUDA graph', missed, steps)
    || if(least_size > replayed_size, ', those of ' || least_size || ' requests or more', '') AS title,
    cost_ns, ranks,
    if(
        least_size > replayed_size,
        'Graphs are replayed for up to ' || replayed_size || ' requests here. Capture larger ones (SGLang''s --cuda-graph-max-bs, '
        || 'vLLM''s cudagraph_capture_sizes), or limit the batch to their size.',
        'Size alone does not seem to decide it, so look for a feature of some requests that the graphs do not cover.'
    ) || ' The cost is the time that the GPU waits for the host in those steps, spread over all.' AS advice,
    _evidence('job_steps', run, 'ORDER BY duration_ns DESC') AS evidence_sql
FROM (SELECT run, sum(cost_ns) AS cost_ns, _sorted_set(list(rank)) AS ranks FROM _path_costs WHERE cause = 'graph_misses' GROUP BY run)
INNER JOIN misses USING (run)
INNER JOIN (SELECT DISTINCT run, steps FROM _chosen_steps) USING (run);
