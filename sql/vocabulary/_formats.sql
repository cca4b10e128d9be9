-- summary: What each format's profiler can record, and how it keeps time.

CREATE MACRO _is_jax_format(format) AS format IN ('nsys_jax', 'xplane');

CREATE MACRO _has_nvtx_steps(format) AS format = 'nsight_sqlite';

-- A graph's capture is of use only with the operators in it.
CREATE MACRO _can_record_capture(format) AS NOT _is_jax_format(format) AND format <> 'nsight_sqlite';

-- Several processes in one file, all timed by the profiler's own clock.
CREATE MACRO _has_one_clock_per_file(format) AS format = 'nsight_sqlite';

-- Times count from each recording's start, so ranks of one host need not agree.
CREATE MACRO _has_relative_times(format) AS format = 'nsys_jax';

-- Nsight's default for a CUDA graph is one record of the whole run, which stands in as a kernel.
CREATE MACRO _whole_graph_name(graph_id) AS concat('CUDA graph ', graph_id);

CREATE MACRO _is_whole_graph(name) AS regexp_full_match(name, _whole_graph_name('\d*'));
