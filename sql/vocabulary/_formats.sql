-- summary: What each format's profiler can record, and how it keeps time.

CREATE MACRO _is_jax_format(format) AS format IN ('nsys_jax', 'xplane');

CREATE MACRO _has_nvtx_steps(format) AS format = 'nsight_sqlite';

-- A graph's capture is of use only with the operators in it.
CREATE MACRO _can_record_capture(format) AS NOT _is_jax_format(format) AND format <> 'nsight_sqlite';

-- Several processes in one file, all timed by the profiler's own clock.
CREATE MACRO _has_one_clock_per_file(format) AS format = 'nsight_sqlite';

-- Times count from each recording's start, so ranks of one host need not agree.
CREATE MACRO _has_relative_times(format) AS format = 'nsys_jax';
