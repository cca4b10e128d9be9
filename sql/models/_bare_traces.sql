-- summary: Traces without operators, as from Nsight Systems or with only CUDA activity recorded.
-- scope: rank
SELECT run, rank, trace_id FROM _span_names GROUP BY ALL HAVING bool_or(category = 'cpu_op') IS NOT true;
