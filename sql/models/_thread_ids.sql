-- summary: One number for a process and a thread.
CREATE MACRO _thread_number(pid, tid) AS (hash(pid, tid) >> 1)::BIGINT;
