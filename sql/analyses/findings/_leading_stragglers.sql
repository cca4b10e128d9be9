-- summary: Stragglers, and whether each sets the pace or hides behind a slower one.
-- scope: run
-- stored: yes
-- grain: run, rank
SELECT
    *,
    excess_ns >= 0.8 * max(excess_ns) OVER (PARTITION BY run) AS is_leading
FROM stragglers_v1
WHERE is_straggler;
