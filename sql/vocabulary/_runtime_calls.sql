-- summary: What the calls of CUDA, HIP, MTIA, Ascend and Intel's runtimes do.

-- Where JAX blocks until an array is computed.
CREATE MACRO _awaits_array(name) AS
    regexp_matches(name, ' block_until_ready$|BlockHostUntilReady|Buffer::Await$|^np\.asarray\(jax|array\.py\(\d+\): _value$');

-- What a call waits for: an `event`, a `stream` or the `device`. A `stream_wait` makes a stream
-- wait, and not the host.
CREATE MACRO _waits_for(name) AS
    CASE
        WHEN regexp_matches(name, '(?i)StreamWaitEvent') THEN 'stream_wait'
        WHEN regexp_matches(name, '(?i)Event_?(Host)?Synchronize|synchronizeEvent|^urEventWait$') THEN 'event'
        WHEN _awaits_array(name) THEN 'event'
        WHEN regexp_matches(name, '^(urQueueFinish|zeCommand(Queue|ListHost)Synchronize)') THEN 'stream'
        WHEN regexp_matches(name, '(?i)Stream_?Synchronize|synchronizeStream') THEN 'stream'
        -- MTIA repeats each wait under this name, on a track of the device.
        WHEN name = 'synchronize' THEN NULL
        WHEN regexp_matches(name, '(?i)Synchronize|^(cuda|hip)Free(Host)?$') THEN 'device'
    END;

CREATE MACRO _is_runtime_call(name) AS regexp_matches(name, '^(cuda|cu|hip)[A-Z]');

CREATE MACRO _is_launch_call(name) AS
    regexp_matches(name, '^(cu|hip|urEnqueue)\w*Launch') AND NOT contains(name, 'HostFunc');

CREATE MACRO _is_kernel_launch(name) AS regexp_matches(name, 'Launch(Cooperative)?Kernel|^urEnqueueKernelLaunch');

CREATE MACRO _is_graph_launch(name) AS contains(name, 'GraphLaunch');

CREATE MACRO _is_event_record(name) AS contains(name, 'EventRecord');

CREATE MACRO _is_allocator_call(name) AS regexp_matches(name, 'Free|Malloc');

-- PyTorch keeps the device's memory in a cache, and gives it back only when it runs short or is told to.
CREATE MACRO _releases_memory(name) AS name IN ('cudaFree', 'hipFree');

-- With expandable segments, the allocator synchronises a stream before this.
CREATE MACRO _unmapping_calls() AS ['cuMemUnmap', 'hipMemUnmap'];

CREATE MACRO _pins_memory(name) AS regexp_matches(name, '^(cuda|cu|hip)(Mem)?(HostAlloc|HostMalloc|MallocHost|HostRegister)$');

CREATE MACRO _is_copy_call(name) AS contains(name, 'Memcpy');

CREATE MACRO _is_memset_call(name) AS contains(name, 'Memset');

CREATE MACRO _is_async_call(name) AS contains(name, 'Async') OR regexp_matches(name, '^(urEnqueue|zeCommandListAppend)');

-- Asks whether the GPU has got somewhere, and does not wait.
CREATE MACRO _is_poll(name) AS regexp_matches(name, '(Event|Stream)Query');

-- Launches between these two are recorded into a graph, and run nothing.
CREATE MACRO _begins_capture(name) AS contains(name, 'StreamBeginCapture');

CREATE MACRO _ends_capture(name) AS contains(name, 'StreamEndCapture');
