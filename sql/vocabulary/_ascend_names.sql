-- summary: What the processes and spans of torch_npu's `trace_view.json` are.
CREATE MACRO _ascend_part(process_name, label) AS
    CASE
        WHEN process_name = 'Ascend Hardware' THEN 'tasks'
        WHEN process_name IN ('HCCL', 'Communication') THEN 'collectives'
        WHEN process_name = 'CANN' THEN 'runtime'
        WHEN process_name = 'Overlap Analysis' OR starts_with(label, 'NPU') THEN 'summary'
        ELSE 'host'
    END;

CREATE MACRO _is_ascend_collective(name) AS regexp_matches(name, '^(hcom_|Hcom[A-Z])');

-- The tasks that a collective is made of, where they are told from computing by name.
CREATE MACRO _is_collective_task(name) AS _is_ascend_collective(name) OR name = 'AivKernel';

CREATE MACRO _is_ascend_copy(name) AS regexp_matches(name, '^(MEMCPY_ASYNC|SDMA|PCIE_DMA)');

CREATE MACRO _is_ascend_runtime_call(name) AS starts_with(name, 'AscendCL@aclrt');

-- The task queue's thread builds, or looks up, an operator here. The Python thread waits for that queue at each synchronisation.
CREATE MACRO _is_queued_compilation(name) AS name IN ('AscendCL@aclopCompileAndExecute', 'AscendCL@opCompile');

-- A task that no AI Core can run falls back to the NPU's few general cores.
CREATE MACRO _is_on_ai_cpu(name) AS regexp_matches(name, '^aclnn\w+AiCpu_');

-- A group's track is named like this, where the group is known.
CREATE MACRO _ascend_group(thread_name) AS nullif(regexp_extract(thread_name, '^Group (.+?)( Aicpu)? Communication$', 1), '');

-- Null where the profiler's level left it out.
CREATE MACRO _hccl_number(args, key) AS nullif(greatest(try_cast(args ->> key AS BIGINT), 0), 0);
