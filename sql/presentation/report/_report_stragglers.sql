-- summary: The 100 ranks that hold up their peers most.
-- scope: run
SELECT run, rank, host, is_straggler, excess_ns, last_arrival_frac, cause, cause_excess_ns
FROM stragglers_v1
WHERE excess_ns IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY run ORDER BY excess_ns DESC, rank) <= 100
ORDER BY run, excess_ns DESC, rank;
