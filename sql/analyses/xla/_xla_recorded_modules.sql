-- summary: Executions of XLA programs, as each device recorded them.
-- scope: rank
-- stored: yes
-- requires: nsys_jax
-- grain: run, trace_id, module_id
SELECT
    run, rank, trace_id, event_id, name, start_ns, end_ns, duration_ns,
    try_cast(args ->> 'xla_module' AS BIGINT) AS module_id,
    try_cast(args ->> 'program_id' AS BIGINT) AS program_id,
    args ->> 'fingerprint' AS fingerprint,
    try_cast(args ->> 'is_compiled' AS BOOLEAN) AS is_compiled,
    if(program_id IS NULL, NULL, coalesce(fingerprint, name || '#' || program_id)) AS identity
FROM events
WHERE category = 'gpu_user_annotation' AND module_id IS NOT NULL;
