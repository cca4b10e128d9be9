-- summary: What the names of host events in a JAX profile mean.

-- `$train.py:12 step` is a Python call. PyTorch's spelling lets one vocabulary serve both.
CREATE MACRO _respelled_frame(name) AS regexp_replace(name[2:], '^(\S+\.py):(\d+) ', '\1(\2): ');

CREATE MACRO _launched_program(name) AS nullif(regexp_extract(name, '^(.*):XLA GPU module$', 1), '');

CREATE MACRO _is_jitted_call(name) AS starts_with(name, 'PjitFunction(');

CREATE MACRO _jitted_program(name) AS 'jit_' || nullif(regexp_extract(name, '^PjitFunction\((.*)\)$', 1), '');

CREATE MACRO _is_unnamed_program(name) AS regexp_matches(name, 'lambda|unnamed|unknown');

-- The calling thread waits in these while a thread for each device launches the program.
CREATE MACRO _is_dispatch(name) AS name = 'PJRT_LoadedExecutable_Execute' OR _is_jitted_call(name);

CREATE MACRO _is_xla_compilation(name) AS starts_with(name, 'backend_compile');

-- Nothing but its name tells a span of JAX or XLA from the user's own label.
CREATE MACRO _is_jax_span(name) AS
    regexp_matches(name, concat_ws(
        '|',
        '::|^PJRT_|^Xla|^Memory(De)?[aA]llocation|^Wait for \w+ (holds|completion)|^Handle input|^ParseArguments|^DevicePut',
        '^RecordUsage|^ThenExecute|^ComputeSemaphore|^MakeOutputBuffers|^AllocateOutputBuffers|^Resolve constant',
        '^Build buffer|shard_arg|^(batched_)?device_put|^trace_to_jaxpr|^lower_|^compile_or_get|^Transfer\w+(Device|Literal)',
        '^end: |^ExecuteReplicated'
    ));

CREATE MACRO _hlo_collective(hlo_op) AS
    nullif(regexp_extract(hlo_op, '^(all-(reduce|gather|to-all)|reduce-scatter|collective-(broadcast|permute))'), '');
