-- summary: `kernel_sequences` in HTA's columns.
SELECT
    run, rank,
    array_to_string([op_name] || kernel_names, '|') AS pattern,
    calls AS "count",
    gpu_ns / 1000 AS "GPU kernel duration (us)",
    host_ns / 1000 AS "CPU op duration (us)"
FROM kernel_sequences_v1
ORDER BY run, rank, calls DESC, pattern;
