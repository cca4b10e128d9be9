-- summary: `copy_bandwidth_series` in HTA's columns.
SELECT run, rank, (at_ns - origin_ns) / 1000 AS ts, pid, name, value AS memory_bw_gbps
FROM _hta_bandwidth_counters
INNER JOIN _hta_origin USING (run)
ORDER BY run, rank, name, at_ns, pid;
