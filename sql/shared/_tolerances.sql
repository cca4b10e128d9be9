-- summary: Every timing tolerance behind an inferred wait or match, in nanoseconds. Each has a
--   test on either side of it.

-- A launched kernel starts within 5 to 20 µs. A longer delay needs another explanation.
CREATE MACRO _usual_latency_ns() AS 50000;

-- The profiler maps the GPU's clock onto the host's only to some microseconds, so awaited work
-- can seem to end after the call that waited for it.
CREATE MACRO _host_clock_error_ns() AS 20000;

-- Traces converted from other profilers let dependent kernels overlap by some microseconds. Those
-- that time whole passes, which last `length_ns`, are coarser.
CREATE MACRO _converted_overlap_ns(length_ns) AS least(greatest(20000, length_ns // 500), 500000);

-- Kernels of one graph follow each other within 1 or 2 µs. A longer gap is a wait.
CREATE MACRO _graph_gap_ns() AS 3000;

-- Likewise for kernels that are launched one by one, whose gaps include a launch's latency.
CREATE MACRO _eager_gap_ns() AS 20000;

-- A woken thread may have to wait a time slice for a core, or for the interpreter.
CREATE MACRO _gloo_late_wake_ns() AS 3000000;

-- Gloo wakes its caller before it closes its own span: by half a millisecond, or by a time slice if
-- the caller takes its core. Only beside a long call is that no coincidence.
CREATE MACRO _gloo_early_wake_ns(call_ns) AS least(greatest(600000, call_ns // 8), _gloo_late_wake_ns());

-- On crowded cores it closes the span several time slices late. That is believed only of a thread that
-- has stood still for most of the call.
CREATE MACRO _gloo_late_close_ns(call_ns) AS least(call_ns // 4, 15000000);

-- Old traces round times to microseconds, so spreads this close are equally tight.
CREATE MACRO _spread_resolution_ns() AS 2000;

-- How far the ends of one collective scatter between ranks. On the host, threads are scheduled.
CREATE MACRO _end_scatter_ns(is_on_host) AS if(is_on_host, 2000000, 5000);

-- On one clock there is no offset to find, so calls that end further apart are not one collective.
CREATE MACRO _one_clock_scatter_ns() AS 1000000;

-- Ends that scatter more than this show no common offset, and are left unmatched.
CREATE MACRO _widest_spread_ns() AS 5000000;

-- How far members of one collective may miss each other once their clocks are shifted.
CREATE MACRO _overlap_leeway_ns(is_on_host) AS if(is_on_host, 5000000, 100000);

-- Shorter pauses of a host are common, and would end together with some kernel by chance.
CREATE MACRO _least_pause_ns() AS 200000;

-- A runtime call, or a launch's delay, takes microseconds. One this long has a cause of its own.
CREATE MACRO _least_stall_ns() AS 1000000;

-- Ranks leave a barrier as they are woken, which can take a tenth of the pause that they spent there.
CREATE MACRO _is_together(one_ns, other_ns, pause_ns) AS abs(one_ns - other_ns) <= pause_ns // 10;

-- Dumps of a job that still runs are taken up to this far apart, and may then seem out of step.
CREATE MACRO _dump_spread_ns() AS 500000000;

-- Hosts' clocks differ by less than this, and a job takes longer to start again.
CREATE MACRO _least_restart_ns() AS 60000000000;

-- Logs give whole seconds, from hosts whose clocks differ a little.
CREATE MACRO _log_clock_seconds() AS 3;

-- In a job that runs well, ranks seldom wait longer for another.
CREATE MACRO _longest_sound_wait_seconds() AS 60;

-- Ranks reach a call well within this of each other, so by then all that wait have timed out.
CREATE MACRO _time_out_spread_seconds() AS 30;

-- Ranks that cannot connect give up within this: twice PyTorch's longest default time-out.
CREATE MACRO _longest_start_seconds() AS 3600;

-- Between a rank's last error and the report of its exit lie at most other ranks' tracebacks.
CREATE MACRO _traceback_lines() AS 1000;
