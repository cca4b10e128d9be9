-- summary: Each step's time, split by what bounded it. A bin of steps shows their mean.
-- scope: run
SELECT run, bin, label AS step, bound_by, sum(p.duration_ns) / steps AS duration_ns
FROM _path_segments AS p
INNER JOIN _report_step_bins USING (run, capture, step)
GROUP BY run, bin, label, bound_by, steps
ORDER BY run, bin, bound_by;
