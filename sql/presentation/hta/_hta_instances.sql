-- summary: The spans whose name holds some text, each until the end of the GPU work beneath it.
-- param: hta_text VARCHAR The text.
SELECT run, rank, start_ns, greatest(start_ns + duration_ns, gpu_start_ns + gpu_span_ns) AS end_ns
FROM call_tree_v1
WHERE contains(name, getvariable('hta_text'))
ORDER BY run, rank, start_ns, duration_ns DESC;
