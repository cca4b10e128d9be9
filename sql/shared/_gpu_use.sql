-- summary: Whether a rank works on a GPU, given its time there and on its busiest, or on any.
--   A rank often touches one that is not its own.
CREATE MACRO _is_gpu_in_use(own_ns, most_ns) AS 20 * own_ns >= most_ns;
