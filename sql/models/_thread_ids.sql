-- summary: One number for a process and a thread.
CREATE MACRO _thread(pid, tid) AS (hash(pid, tid) >> 1)::BIGINT;
