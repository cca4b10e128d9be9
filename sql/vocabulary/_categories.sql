-- summary: What each event category means, for every vendor.
CREATE MACRO _is_gpu_work(category) AS
    category IN ('kernel', 'gpu_memcpy', 'gpu_memset', 'mtia_ccp_events');

CREATE MACRO _is_api_call(category) AS
    category IN (
        'cuda_runtime', 'cuda_driver', 'mtia_runtime', 'xpu_runtime', 'xpu_driver',
        'privateuse1_runtime', 'privateuse1_driver'
    );

-- Annotations, sync records and counter ranges sit on device tracks but are not work.
CREATE MACRO _is_on_device(category) AS
    _is_gpu_work(category)
    OR category IN ('gpu_user_annotation', 'cuda_sync', 'cuda_event', 'cuda_profiler_range', 'graph_event_node', 'graph_host_node');

-- Unknown categories count as host spans, so that any Chrome trace is usable. A `device_summary`
-- and an `xpu_sync` tell again what other events have recorded.
CREATE MACRO _is_on_host(category) AS
    category IS NULL OR NOT (_is_on_device(category) OR category IN ('Trace', 'overhead', 'device_summary', 'xpu_sync'));

-- A run's own kernel rules give one of these kinds, or else a family.
CREATE MACRO _is_kind(word) AS word IN ('compute', 'comm', 'memory', 'sync');
