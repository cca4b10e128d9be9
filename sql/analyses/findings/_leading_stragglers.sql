-- summary: Stragglers, and whether each sets the pace or hides behind a slower one.
-- scope: run
-- requires: rows of _blocked_time
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: is_straggler BOOLEAN As in `stragglers`.
-- column: excess_ns DOUBLE As in `stragglers`.
-- column: caused_wait_ns BIGINT As in `stragglers`.
-- column: cause VARCHAR As in `stragglers`.
-- column: cause_kind VARCHAR As in `stragglers`.
-- column: cause_excess_ns DOUBLE As in `stragglers`.
-- column: last_arrival_frac DOUBLE As in `stragglers`.
-- column: host VARCHAR Host name.
-- column: is_leading BOOLEAN Whether it sets the pace.
-- column: lead_ns DOUBLE How much slower the leaders are than the next slowest.
WITH slow AS (
    SELECT *, excess_ns >= 0.8 * max(excess_ns) OVER (PARTITION BY run) AS is_leading
    FROM stragglers_v1
    WHERE is_straggler
)

SELECT
    *,
    max(excess_ns) OVER whole - coalesce(max(excess_ns) FILTER (NOT is_leading) OVER whole, 0) AS lead_ns
FROM slow
WINDOW whole AS (PARTITION BY run);
